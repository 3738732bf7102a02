"""Scores with their standard errors and paired tests, beside the figures that the paper gives."""

from collections.abc import Mapping

from scipy.stats import sem, ttest_rel

from benchmarks.tables import markdown
from fewtab.arrays import Floats


def comparison(scores: Mapping[str, Floats], measure: str, published: Mapping[str, float]) -> str:
    """Each entry against the first, on the splits that both have, with a paired t-test."""
    (first, reference), *_ = scores.items()

    def row(name: str, own: Floats) -> list[object]:
        same = reference[: len(own)]
        p = ttest_rel(own, same).pvalue
        against = (
            ["", ""] if name == first else [f"{same.mean():.3f}", "< 0.001" if p < 0.001 else f"{p:.3f}"]
        )
        return [name, len(own), f"{own.mean():.3f} ± {sem(own):.3f}", *against, f"{published[name]:.3f}"]

    header = ["Method", "Splits", measure, f"{first}, same splits", "p", "The paper"]
    return markdown(header, (row(name, own) for name, own in scores.items()))
