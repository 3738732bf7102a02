"""Measurements that stay outside the wheel. Run each as `python -m benchmarks.NAME`."""
