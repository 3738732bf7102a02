"""A monitor without its network, to show the network's share."""

from contextlib import AbstractContextManager
from unittest.mock import patch

from fewtab.monitor.judge import Judge


def network_off() -> AbstractContextManager[object]:
    """Within this block the network's score is 0, and only the rules that are certain raise alarms."""
    return patch.object(Judge, "_weigh", lambda *_: (0.0, False))
