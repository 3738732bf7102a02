"""Frozen tasks: their speed in C, and their footprint on a Cortex-M4."""
