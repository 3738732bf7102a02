"""The recipe of a run: the user's settings over defaults that suit the kind of run."""

from dataclasses import dataclass, replace
from typing import TypeVar

from fewtab.errors import InputError
from fewtab_train.checkpoint import Checkpoint
from fewtab_train.episodes import EpisodeMix
from fewtab_train.machines.streams import StreamMix
from fewtab_train.networks import network_class
from fewtab_train.schedule import Schedule
from fewtab_train.settings import Settings, checked, configured, network_settings

FINE_TUNING = Schedule(
    steps=1000, learning_rate=2e-4, warm_up=50, optimiser="adamw", weight_decay=0.0, validate_every=100
)
FLEET_EPISODES = {"sensors": 0.8, "classification": 0.0}
FLEET_STREAMS = {"generated": 0.4, "altered": 0.2}
NO_START: Settings = {"architecture": "kernel", "network": {}, "episodes": {}}
SIZES = ("max_rows", "max_attributes", "batch_cells", "looks", "machines")

Mix = TypeVar("Mix", EpisodeMix, StreamMix)


@dataclass(frozen=True)
class Recipe:
    architecture: str
    validation_share: float  # of the families of tables
    network: Settings
    episodes: EpisodeMix | StreamMix
    schedule: Schedule


def build_recipe(settings: Settings, start: Checkpoint | None, fleet: bool) -> Recipe:
    """With a checkpoint to `start` from, the network is that one's and the schedule is gentle."""
    inherited = start["about"] if start else NO_START
    defaults = {"architecture": inherited["architecture"], "validation_share": 0.1}
    given = checked(defaults | {"network": {}, "episodes": {}, "schedule": {}}, settings, "")
    architecture, kind = given["architecture"], network_class(given["architecture"])
    if start and architecture != inherited["architecture"]:
        raise InputError(f"--from names a '{inherited['architecture']}' network, not '{architecture}'.")
    if not 0 < given["validation_share"] < 1:
        raise InputError("The recipe's validation_share must be between 0 and 1.")
    sizes = {key: value for key, value in inherited["episodes"].items() if key in SIZES}
    episodes: EpisodeMix | StreamMix
    if "monitor" in kind.capabilities:
        episodes = _episodes(StreamMix(), sizes | (FLEET_STREAMS if start else {}) | given["episodes"])
    else:
        episodes = _episodes(EpisodeMix(), sizes | (FLEET_EPISODES if fleet else {}) | given["episodes"])
        episodes = episodes if "detect" in kind.capabilities else replace(episodes, sensors=0.0)
    return Recipe(
        architecture,
        given["validation_share"],
        network_settings(kind, inherited["network"] | given["network"]),
        episodes,
        configured(FINE_TUNING if start else Schedule(), given["schedule"], "schedule"),
    )


def _episodes(defaults: Mix, given: Settings) -> Mix:
    mix = configured(defaults, given, "episodes")
    for key, value in vars(mix).items():
        if (key in SIZES and value < 2) or (isinstance(value, float) and value > 1):
            bound = "at least 2" if key in SIZES else "a share, from 0 to 1"
            raise InputError(f"The recipe's [episodes] has {key} = {value}, which must be {bound}.")
    return mix
