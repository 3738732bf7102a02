"""Measurements of `Monitor`, behind the figures in docs/benchmarks/monitor.md."""
