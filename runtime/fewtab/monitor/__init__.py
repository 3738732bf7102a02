"""Judging readings in time order. See docs/monitor.md."""
