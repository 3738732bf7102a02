"""From tables in files to fitted estimators and their queries, as `predict`, `fit` and `evaluate` need."""
