"""Histograms of edge directions, which handwriting and print share far more than they share pixels."""

import numpy as np
from scipy.ndimage import gaussian_filter

from fewtab.arrays import Array, Floats

DIRECTIONS, STRIDE, MARGIN = 8, 4, 2


def edge_histograms(images: Array) -> Floats:
    """For each image (height, width), how much edge runs in each direction around each point of a grid."""
    padded = np.pad(images.astype(float), ((0, 0), (MARGIN, MARGIN), (MARGIN, MARGIN)))
    down, right = np.gradient(gaussian_filter(padded, (0, 0.7, 0.7))[:, None], axis=(2, 3))
    turns = np.arctan2(down, right) / (2 * np.pi) - np.arange(DIRECTIONS)[:, None, None] / DIRECTIONS
    edges = np.hypot(down, right) * np.maximum(0, 1 - DIRECTIONS * np.abs(turns - turns.round()))
    pooled = gaussian_filter(edges, (0, 0, STRIDE / 2, STRIDE / 2))[:, :, MARGIN::STRIDE, MARGIN::STRIDE]
    histograms = pooled.reshape(len(images), -1)
    roots: Floats = np.sqrt(histograms / histograms.sum(1, keepdims=True))
    return roots
