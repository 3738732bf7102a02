"""Meta-training: networks, episodes, table sources and the training loop."""
