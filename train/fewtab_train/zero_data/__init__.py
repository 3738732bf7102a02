"""Zero-data learning (Larochelle, Erhan and Bengio, 2007): tasks known only by a description.

Axis letters: N training rows, M queries, I attributes, T tasks, W description columns, L landmarks,
F features of a row, G features of a description.
"""
