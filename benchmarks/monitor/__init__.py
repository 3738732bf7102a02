"""Measurements of `Monitor`, behind the figures in docs/monitor.md."""
