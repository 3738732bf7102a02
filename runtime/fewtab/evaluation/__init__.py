"""How good predictions are: on the support rows themselves, and against the number of labelled rows."""
