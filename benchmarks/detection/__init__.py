"""The detector's accuracy, false alarms, speed and gain from a fleet. See docs/benchmarks/detector.md."""
