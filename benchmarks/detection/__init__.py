"""The detector's accuracy, false alarms, speed and gain from fleet training. See docs/anomalies.md."""
