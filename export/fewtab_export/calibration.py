"""Fits a detector's false-alarm calibration to a bundle's weights."""

from fewtab.bundle import Bundle


def calibrate(bundle: Bundle) -> dict[str, float]:
    return {}
