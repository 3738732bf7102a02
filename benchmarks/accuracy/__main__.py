"""python -m benchmarks.accuracy regression|classification|stress FOLDER"""

import warnings
from pathlib import Path

import click
import pandas as pd

from benchmarks.accuracy import suites
from benchmarks.accuracy.scores import average, score
from fewtab.plotting import BLUE, GREY, ORANGE, RED, figure

SUITES = {"regression": suites.regression, "classification": suites.classification, "stress": suites.stress}
PLOTTED = {"fewtab": BLUE, "blend": ORANGE, "ExtraTrees": RED, "ridge": GREY}


@click.command()
@click.argument("suite", type=click.Choice(list(SUITES)))
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--model", default="default", help="A shipped name or a bundle's folder.")
@click.option("--repeats", default=10, help="Episodes for each table and size.")
@click.option("--peers", type=Path, help="A CSV file that keeps the peers' scores for the same arguments.")
@click.option("--plot", type=Path, help="Draw the errors to this file.")
def main(suite: str, folder: Path, model: str, repeats: int, peers: Path | None, plot: Path | None) -> None:
    """Score the CSV tables of FOLDER, whose last column is the response."""
    episodes = list(SUITES[suite](folder, repeats))
    with warnings.catch_warnings(action="ignore"):
        theirs = pd.read_csv(peers) if peers and peers.exists() else score(episodes, None)
    if peers:
        theirs.to_csv(peers, index=False)
    groups = dict(list(pd.concat([score(episodes, model), theirs]).groupby("group", sort=False)))
    for group, scores in groups.items():
        tables = scores.table.astype(str).nunique()
        for name in scores.figure.unique():
            print(f"\n{group} ({tables}): {name}\n{_compared(average(scores, name), name)}")
    if plot:
        _draw({group: average(scores, "error") for group, scores in groups.items()}, plot)


def _compared(means: pd.DataFrame, name: str) -> str:
    if "fewtab" in means.index and ("error" in name or name == "log loss"):
        means.loc["fewtab / the best peer"] = means.loc["fewtab"] / means.drop("fewtab").min()
    return str(
        means.assign(mean=means.mean(axis=1)).to_string(float_format="{:.3f}".format, index_names=False)
    )


def _draw(errors: dict[str, pd.DataFrame], path: Path) -> None:
    with figure(path, 3.7 * len(errors), 2.7) as drawing:
        panels = drawing.subplots(1, len(errors), squeeze=False)[0]
        for panel, (group, means) in zip(panels, errors.items(), strict=True):
            for method, colour in PLOTTED.items():
                panel.plot(means.loc[method], "o-", color=colour, label=method, markersize=3)
            panel.set(title=group, xlabel="labelled rows", xscale="log", ylim=0)
            panel.set_xticks(means.columns, means.columns)
            panel.minorticks_off()
        panels[0].set_ylabel("squared error / variance")
        panels[0].legend()


if __name__ == "__main__":
    main()
