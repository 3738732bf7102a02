"""Features of rows or descriptions: the columns themselves, or those of a Gaussian kernel."""

from typing import NamedTuple

import torch
from torch import Tensor

CHUNK = 8192  # rows whose kernel values are held at once
WEAKEST = 1e-5  # a direction with less than this share of the largest variance is rounding error


def gaussian(points: Tensor, landmarks: Tensor, sharpness: Tensor) -> Tensor:
    """exp(-sharpness * |point - landmark|²), (M, L), arranged so that a graph can fold the landmarks."""
    near = points @ (2 * sharpness * landmarks).T - sharpness * (landmarks * landmarks).sum(1)
    return torch.exp(near - sharpness * (points * points).sum(1, keepdim=True))


class Features(NamedTuple):
    """The map `(raw - centre) @ projection`, where raw is the points or their kernel values."""

    centre: Tensor  # (L,)
    projection: Tensor  # (L, F)
    landmarks: Tensor | None = None  # (L, I)
    sharpness: Tensor | None = None

    def of(self, points: Tensor) -> Tensor:
        """(M, F + 1): the features, then a constant."""
        features = torch.ones(len(points), self.projection.shape[1] + 1)
        for part, into in zip(torch.split(points, CHUNK), torch.split(features, CHUNK), strict=True):
            if self.landmarks is not None and self.sharpness is not None:
                part = gaussian(part, self.landmarks, self.sharpness)
            into[:, :-1] = (part - self.centre) @ self.projection
        return features


def linear_features(width: int) -> Features:
    return Features(torch.zeros(width), torch.eye(width))


def kernel_features(landmarks: Tensor, sharpness: float) -> Features:
    """Nyström features: centred, orthogonal and of mean squared length 1 over the landmarks."""
    kernel = gaussian(landmarks.double(), landmarks.double(), torch.tensor(sharpness))
    centre = kernel.mean(0)
    variances, directions = torch.linalg.eigh((kernel - centre - centre[:, None] + centre.mean()).float())
    kept = variances > WEAKEST * variances[-1].clamp(min=1e-3)
    projection = directions[:, kept] * (variances[kept] * variances.mean()).rsqrt()
    return Features(centre.float(), projection - projection.mean(0), landmarks, torch.tensor(sharpness))
