"""The usual detectors. Each alarms above a quantile of its scores for the healthy rows that it learned."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.covariance import OAS
from sklearn.ensemble import IsolationForest
from sklearn.impute import SimpleImputer
from sklearn.neighbors import NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fewtab.arrays import Bools, Floats

Fitted = tuple[Callable[[Floats], Any], Floats]  # the score, and its values for the learned rows


class Peer:
    def __init__(self, learn: Callable[[Floats], Fitted], false_alarm_rate: float) -> None:
        self._learn, self._rate = learn, false_alarm_rate

    def fit(self, x: Floats, faulty: Bools | None = None) -> Self:
        x = x if faulty is None else x[~faulty]
        steps = [SimpleImputer(keep_empty_features=True)] if np.isnan(x).any() else []
        self._scaler = make_pipeline(*steps, StandardScaler()).fit(x)
        self._score, own = self._learn(self._scaler.transform(x))
        self._threshold = np.quantile(own, 1 - self._rate)
        return self

    def verdicts(self, q: Floats) -> tuple[Floats, Bools]:
        """Scores and alarms."""
        scores = self._score(np.nan_to_num(self._scaler.transform(q)))
        return scores, scores > self._threshold


def _nearest_neighbour(z: Floats) -> Fitted:
    index = NearestNeighbors(n_neighbors=1).fit(z)
    return lambda q: index.kneighbors(q)[0][:, 0], index.kneighbors()[0][:, 0]


def _mahalanobis(z: Floats) -> Fitted:
    score = OAS().fit(z).mahalanobis
    return score, score(z)


def _isolation_forest(z: Floats) -> Fitted:
    forest = IsolationForest(random_state=0).fit(z)
    return lambda q: -forest.score_samples(q), -forest.score_samples(z)


PEERS = {
    "nearest neighbour": partial(Peer, _nearest_neighbour),
    "Mahalanobis": partial(Peer, _mahalanobis),
    "isolation forest": partial(Peer, _isolation_forest),
}
