from dataclasses import asdict

import pytest

from fewtab.errors import InputError
from fewtab_train.recipe import build_recipe
from fewtab_train.schedule import Schedule
from fewtab_train.settings import read_settings, recipe_text


def recipe_of(tmp_path, text, overrides=None, start=None, fleet=False):
    (tmp_path / "recipe.toml").write_text(text)
    return build_recipe(read_settings(tmp_path / "recipe.toml", overrides or {}), start, fleet)


def test_options_override_the_file_which_overrides_the_defaults(tmp_path):
    text = 'architecture = "paper"\n[network]\nwidth = 8\n[schedule]\nsteps = 5\nclip = 2\n'
    recipe = recipe_of(tmp_path, text, {"schedule.steps": 7})
    assert recipe.schedule == Schedule(steps=7, clip=2.0)
    assert recipe.network == {"width": 8, "iterations": 1, "dropout": 0.1}
    assert recipe.episodes.sensors == 0  # this network cannot hide a sensor from itself


def test_a_written_recipe_reads_back_the_same(tmp_path):
    recipe = recipe_of(tmp_path, "[schedule]\nlearning_rate = 1e-7")
    assert recipe_of(tmp_path, recipe_text(asdict(recipe))) == recipe


def test_fleet_fine_tuning_keeps_the_network_and_is_gentle(tmp_path):
    first = recipe_of(tmp_path, "[episodes]\nmax_rows = 40")
    tuned = recipe_of(tmp_path, "", start={"about": asdict(first)}, fleet=True)
    assert (tuned.network, tuned.episodes.max_rows) == (first.network, 40)
    assert tuned.schedule.learning_rate < first.schedule.learning_rate
    assert tuned.episodes.sensors > 0.5
    with pytest.raises(InputError, match="names a 'kernel' network"):
        recipe_of(tmp_path, 'architecture = "paper"', start={"about": asdict(first)})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps = ", "not valid TOML.*line 1|not valid TOML.*end of document"),
        ("[shedule]", "no setting 'shedule'. Try: schedule"),
        ("schedule = 3", "must be a table"),
        ("[schedule]\nstep = 3", r"\[schedule\] has no setting 'step'. Try: steps"),
        ("[schedule]\nsteps = 2.5", "a whole number"),
        ("[schedule]\nsteps = 0", "more than 0"),
        ("[schedule]\nlearning_rate = nan", "finite"),
        ('[schedule]\noptimiser = "sgd"', "adam, adamw, muon"),
        ("[episodes]\ngaps = 30", "from 0 to 1"),
        ("[episodes]\nmax_rows = 1", "at least 2"),
        ('architecture = "forest"', "kernel, paper"),
        ("validation_share = 1", "between 0 and 1"),
    ],
)
def test_a_bad_recipe_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        recipe_of(tmp_path, text)
