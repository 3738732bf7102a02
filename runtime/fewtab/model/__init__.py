"""The few-shot core: from numeric matrices, through a bundle's graphs, to predictions."""
