"""Every model of the slides and the non-linear one, with its default settings."""

from collections.abc import Callable

from fewtab.arrays import Floats
from fewtab_train.zero_data.input_space import SVM, InputSpace
from fewtab_train.zero_data.model import fit
from fewtab_train.zero_data.problem import Problem

Score = Callable[[Floats, Floats], Floats]

MODELS: dict[str, Callable[[Problem], Score]] = {
    "LinGen": lambda problem: fit(problem, "lingen").score,
    "LinDisc 1-vs-all": lambda problem: fit(problem, "lindisc-1-vs-all").score,
    "LinDisc 0-1": lambda problem: fit(problem, "lindisc-0-1").score,
    "Non-linear LinDisc 0-1": lambda problem: fit(problem, "nonlinear").score,
    "SVM, Gaussian": lambda problem: InputSpace(SVM("rbf")).fit(problem).score,
    "SVM, degree 2": lambda problem: InputSpace(SVM("poly")).fit(problem).score,
}
