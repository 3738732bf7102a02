"""Scores a network on fixed episodes from whole held-out tables."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.random import Generator

from fewtab_train import episode
from fewtab_train.batch import Batch
from fewtab_train.episode import Shape
from fewtab_train.episodes import EpisodeMix
from fewtab_train.generator import generate_table
from fewtab_train.networks.base import Network
from fewtab_train.networks.losses import cross_entropy, squared_error
from fewtab_train.pool import Prepared
from fewtab_train.table import Table

_SUPPORT_ROWS = (5, 14, 40)
_ROWS_A_CLASS = (2, 8)
_QUERIES = 32
_MOST_TABLES = 160
_SOLVED = 0.01  # a smaller error counts as this, so that no table decides alone


class Validation:
    """With no tables, generated ones are used. Lower scores are better."""

    def __init__(self, tables: Sequence[Table], mix: EpisodeMix, seed: int) -> None:
        rng = np.random.default_rng([seed, 1])
        tables = tables or [
            generate_table(rng, 2 + index % 12, classes=3 * (index % 4 == 0)) for index in range(24)
        ]
        chosen = [Prepared(tables[index]) for index in rng.permutation(len(tables))[:_MOST_TABLES]]
        self._mix, self._episodes = mix, max(8, 96 // len(chosen))
        self._batches = [batch for table in chosen for batch in self._draw(rng, table)]

    def __call__(self, network: Network) -> float:
        """The mean log error, and the mean log loss of classes, weighted as the episodes are."""
        scores = self.scores(network)
        weights = {"log_error": 1 - self._mix.classification, "log_loss": self._mix.classification}
        return float(np.average(list(scores.values()), weights=[weights[name] + 1e-6 for name in scores]))

    @torch.no_grad()
    def scores(self, network: Network) -> dict[str, float]:
        device, scores = next(network.parameters()).device, defaultdict(list)
        for batch in (batch.to(device) for batch in self._batches):
            outputs, scored = network(batch.support, batch.queries), batch.truth_mask.amax(-1) > 0
            if batch.categorical:
                scores["log_loss"].append(cross_entropy(outputs["logits"], batch).mean().item())
            elif scored.any():
                error = squared_error(outputs["mean"], batch)[scored].mean().item()
                scores["log_error"].append(np.log(max(error, _SOLVED)))
        return {name: float(np.mean(values)) for name, values in scores.items()} or {"log_error": 0.0}

    def _draw(self, rng: Generator, table: Prepared) -> Iterator[Batch]:
        attributes = int(np.clip(table.width - 1, 1, self._mix.max_attributes))
        most_rows = max(min(table.rows - 4, self._mix.max_rows), 2)
        for rows in sorted({min(rows, most_rows) for rows in _SUPPORT_ROWS if len(table.numeric_responses)}):
            shape = Shape(rows, _QUERIES, attributes)
            responses = np.resize(rng.permutation(table.numeric_responses), (self._episodes, 1))
            drawn = [
                episode.numeric_episode(rng, table, shape, response, episode.random_rows(rng, table, shape))
                for response in responses
            ]
            yield episode.stack(drawn, shape)
        for column, classes in list(table.class_responses.items())[-1:]:
            for shots in _ROWS_A_CLASS:
                count = min(len(classes), 10)
                shape = Shape(shots * count, _QUERIES, attributes, 1, count)
                drawn = [
                    episode.class_episode(rng, table, shape, column, True) for _ in range(self._episodes)
                ]
                yield episode.stack(drawn, shape)
