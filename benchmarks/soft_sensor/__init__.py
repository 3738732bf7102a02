"""Choosing rows, finding a delay and explaining. See docs/benchmarks/soft-sensor.md."""
