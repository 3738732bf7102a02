"""Tables 1-4 of the paper, without their standard errors."""

ERRORS = {
    "Ours": 0.788,
    "DS": 0.896,
    "DS+FT": 0.887,
    "DS+MAML": 0.854,
    "NP": 0.845,
    "NP+FT": 0.907,
    "NP+MAML": 0.845,
    "Ridge": 1.179,
    "Lasso": 1.281,
    "BR": 1.544,
    "KR": 0.828,
    "GP": 1.113,
    "NN": 1.107,
    "Mean": 1.347,
}
HOURS = {"Ours": 7.5, "DS": 3.5, "DS+FT": 10.0, "DS+MAML": 34.2, "NP": 7.2, "NP+FT": 22.3, "NP+MAML": 101.0}
ABLATIONS = {
    "L=0": 0.834,
    "L=1": 0.788,
    "L=2": 0.777,
    "L=3": 0.778,
    "L=4": 0.778,
    "L=5": 0.781,
    "No resampling": 0.848,
}
ACCURACIES = {
    "Ours": 0.646,
    "DS": 0.621,
    "DS+FT": 0.616,
    "DS+MAML": 0.612,
    "NP": 0.608,
    "NP+FT": 0.599,
    "NP+MAML": 0.622,
    "KNN": 0.630,
    "DT": 0.592,
    "RF": 0.596,
    "NN": 0.626,
    "AB": 0.584,
    "NB": 0.630,
    "MF": 0.555,
}
