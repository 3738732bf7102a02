"""The few-shot networks."""
