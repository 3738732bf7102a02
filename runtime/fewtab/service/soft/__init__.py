"""Soft sensors: saved predictors that answer each reading, and learn from lab values as they run."""
