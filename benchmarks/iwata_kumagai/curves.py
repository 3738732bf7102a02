"""Figures 5 and 6."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from scipy.stats import sem

from benchmarks.iwata_kumagai.classical import classical_scores
from benchmarks.iwata_kumagai.networks import METHOD, RIVAL_NETWORKS, Variant, network_scores
from benchmarks.iwata_kumagai.study import Study
from benchmarks.tables import markdown
from fewtab.arrays import Floats
from fewtab.plotting import figure

SUPPORT_SIZES = (1, 3, 5, 7, 9)  # the shortest table may have ten rows
TRAINING_TABLES = (3, 10)


def support_size(study: Study) -> Iterator[str]:
    """Figure 5: error against support rows, for networks that were trained with three."""
    splits = study.budget.costly_splits
    curves = {
        name: [network_scores(study, Variant(name), splits, rows) for rows in SUPPORT_SIZES]
        for name in (METHOD, *RIVAL_NETWORKS)
    }
    curves["KR"] = [classical_scores(study, "KR", False, splits, rows) for rows in SUPPORT_SIZES]
    yield _show(curves, "Support rows", SUPPORT_SIZES, study.folder / "paper-support-size.png")


def training_tables(study: Study) -> Iterator[str]:
    """Figure 6: error against the number of training tables."""
    splits = study.budget.costly_splits
    most = min(len(study.split(split).training) for split in range(splits))
    counts = [count for count in TRAINING_TABLES if count < most] + [most]
    curves = {
        name: [network_scores(study, Variant(name, tables=count), splits) for count in counts]
        for name in (METHOD, "DS", "NP")
    }
    curves["KR"] = [classical_scores(study, "KR", False, splits)] * len(counts)
    yield _show(curves, "Training tables", counts, study.folder / "paper-training-tables.png")


def _show(curves: Mapping[str, list[Floats]], label: str, sizes: Sequence[int], path: Path) -> str:
    """Draw each method's scores at each size, and give their means as a table."""
    means = {name: [scores.mean() for scores in curve] for name, curve in curves.items()}
    title = f"Mean and standard error of {len(curves[METHOD][0])} splits"
    with figure(path, 5, 3.4) as drawing:
        axes = drawing.subplots()
        for name, curve in curves.items():
            emphasis = 2.2 if name == METHOD else 1
            axes.errorbar(
                sizes, means[name], sem(curve, 1), label=name, lw=emphasis, elinewidth=0.6, marker="."
            )
        axes.set(xlabel=label, xticks=sizes, ylabel="MSE", title=title)
        drawing.legend(loc="outside right center")
    rows = ([name, *(f"{mean:.3f}" for mean in curve)] for name, curve in means.items())
    return markdown([label, *map(str, sizes)], rows)
