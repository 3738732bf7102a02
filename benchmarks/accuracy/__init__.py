"""fewtab's error against the number of labelled rows, beside scikit-learn on the same episodes."""
