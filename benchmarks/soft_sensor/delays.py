"""What the search for a delay gains, and whether its reported error holds, on real logs:

python -m benchmarks.soft_sensor.delays LOG...

One sensor of each log is taken out, delayed and sampled. The others predict it.
"""

import warnings
from pathlib import Path

import click
import numpy as np
import pandas as pd

from benchmarks.tables import markdown
from fewtab import Regressor
from fewtab.arrays import Floats

SAMPLES, LONGEST, TRIALS, MOST_SENSORS = 30, 60, 8, 10


def trial(x: Floats, rng: np.random.Generator) -> list[float]:
    """Squared errors as shares of the variance: no delay, found, true; reported, and without the search."""
    y, *sensors = x.T[rng.permutation(x.shape[1])[: MOST_SENSORS + 1]]
    delay, times = int(rng.integers(LONGEST)), 60.0 * np.arange(len(x))
    log = {"time": times} | {f"sensor {at}": values for at, values in enumerate(sensors)}
    rows = np.sort(rng.choice(np.arange(LONGEST, len(x)), SAMPLES, replace=False))
    models = [
        Regressor().fit_log(log, times[rows], y[rows - delay], given) for given in (0, None, 60 * delay)
    ]
    misses = [
        model.predict(model.delayed(log))[5 * LONGEST :] - np.roll(y, delay)[5 * LONGEST :]
        for model in models
    ]
    for model in (models[1], Regressor().fit_log(log, times[rows], y[rows - delay], models[1].delay_)):
        held = model.leave_one_out()
        misses.append(held.predicted - held.observed)
    return [float(np.mean(miss**2) / y.var()) for miss in misses]


@click.command()
@click.argument("logs", nargs=-1, type=click.Path(exists=True, path_type=Path))
def main(logs: tuple[Path, ...]) -> None:
    warnings.simplefilter("ignore")
    rng, found = np.random.default_rng(0), []
    for path in logs:
        table = pd.read_csv(path).select_dtypes("number").ffill().dropna()
        if (x := table.loc[:, table.nunique() > 50].to_numpy(float)).shape[1] > 2:
            found += [trial(x, rng) for _ in range(TRIALS)]
    header = "Trials", "No delay", "Delay found", "True delay", "Reported", "Reported without the search"
    print(markdown(header, [[len(found), *(f"{error:.2f}" for error in np.median(found, 0))]]))


if __name__ == "__main__":
    main()
