"""Which rows of a pool to label next: those that teach most, or those likeliest to beat the best so far."""
