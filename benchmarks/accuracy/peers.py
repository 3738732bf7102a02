"""What a careful practitioner would fit instead. Each function gives all the peers' answers."""

import numpy as np
from scipy.stats import norm
from sklearn import ensemble, linear_model
from sklearn.gaussian_process import GaussianProcessRegressor, kernels
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fewtab.arrays import Array, Floats

COVERAGE = 0.9

Numbers = tuple[Floats, Floats | None]  # predictions, and the half-widths of their intervals


def gaussian_process(columns: int) -> GaussianProcessRegressor:
    """Smooth plus linear plus noise, with its settings fitted to the evidence."""
    smooth = kernels.ConstantKernel(0.5, (0.01, 100)) * kernels.RBF(np.sqrt(columns), (0.3, 100))
    linear = kernels.ConstantKernel(0.5 / columns, (1e-4, 10)) * kernels.DotProduct(1, "fixed")
    return GaussianProcessRegressor(smooth + linear + kernels.WhiteKernel(0.2, (1e-3, 2)))


def regress(x: Floats, y: Floats, q: Floats) -> dict[str, Numbers]:
    """Queries are clipped to the support's range, which spares linear models their worst errors."""
    x, unclipped = _prepared(x, q)
    q = unclipped.clip(x.min(0), x.max(0))
    centre, unit = y.mean(), y.std() or 1.0
    y = (y - centre) / unit
    process = gaussian_process(x.shape[1]).fit(x, y).predict(q, return_std=True)
    trees = ensemble.ExtraTreesRegressor(random_state=0).fit(x, y).predict(q)
    sparse = linear_model.ARDRegression().fit(x, y).predict(q)
    answers = {
        "ridge": (linear_model.RidgeCV(np.logspace(-2, 3, 11)).fit(x, y).predict(q), None),
        "Bayesian ridge, unclipped": linear_model.BayesianRidge()
        .fit(x, y)
        .predict(unclipped, return_std=True),
        "Gaussian process": process,
        "ExtraTrees": (trees, None),
        "blend": ((process[0] + trees + sparse) / 3, None),
    }
    width = unit * norm.ppf(0.5 + COVERAGE / 2)
    return {
        name: (mean * unit + centre, None if sd is None else sd * width)
        for name, (mean, sd) in answers.items()
    }


def classify(x: Floats, codes: Array, q: Floats) -> dict[str, Floats]:
    x, q = _prepared(x, q)
    trees = ensemble.ExtraTreesClassifier(random_state=0).fit(x, codes).predict_proba(q)
    logistic = linear_model.LogisticRegression(max_iter=500).fit(x, codes).predict_proba(q)
    return {"logistic": logistic, "ExtraTrees": trees, "blend": (trees + logistic) / 2}


def _prepared(x: Floats, q: Floats) -> tuple[Floats, Floats]:
    steps = make_pipeline(SimpleImputer(keep_empty_features=True), StandardScaler()).fit(x)
    return steps.transform(x), steps.transform(q)
