"""Anomaly detection from a few healthy rows. See docs/anomalies.md."""
