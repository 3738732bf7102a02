"""Lab values beside a process log: what the sensors read before each sample, and how long before."""
