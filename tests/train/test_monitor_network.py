"""The monitor's network, its episodes, and the way from `fewtab train` to a watching `Monitor`."""

import numpy as np
import pandas as pd
import pytest
import torch
from click.testing import CliRunner

from fewtab import Monitor
from fewtab.cli import main
from fewtab.monitor.stretch import Stretch
from fewtab_export.monitor import as_tensors, random_machine, steps
from fewtab_train.checkpoint import BEST, find_checkpoint, load_checkpoint
from fewtab_train.feed import Feed
from fewtab_train.machines.streams import StreamMix, Streams, to_stream
from fewtab_train.networks import trained_network
from fewtab_train.networks.monitor import Stream, observe
from fewtab_train.networks.monitor.channels import Healthy
from fewtab_train.networks.monitor.pools import Pool
from fewtab_train.networks.monitor.scan import gated_scan, running_averages
from fewtab_train.table import Table

SMALL = StreamMix(max_rows=300, max_attributes=6, looks=24, machines=2)


@pytest.fixture(scope="module")
def network():
    return trained_network(load_checkpoint(find_checkpoint("monitor")))


def whole_stream(stretch, rows):
    healthy = Healthy(**as_tensors(stretch.support()))
    state, features, residuals = observe(healthy, *as_tensors(stretch.readings(rows)).values(), 1)
    return Stream(state["facts"], healthy.sensors, features, residuals, 1, None, None, None)


@torch.no_grad()
def test_whole_streams_side_by_side_give_what_each_gives_step_by_step(network):
    machines = [random_machine(200, columns, 60) for columns in (1, 5, 3)]
    findings, deviation = network([whole_stream(*machine) for machine in machines])
    for machine, own, deviations in zip(
        machines, findings.split([1, 5, 3], 1), deviation.split([1, 5, 3], 1), strict=True
    ):
        stepped = [outputs for _, outputs in steps(network, *machine)]
        own[..., 0] -= network.threshold
        torch.testing.assert_close(torch.stack([s["findings"] for s in stepped]), own, atol=2e-3, rtol=1e-3)
        torch.testing.assert_close(
            torch.stack([s["deviation"] for s in stepped]), deviations, atol=2e-3, rtol=1e-3
        )


def test_the_order_of_columns_only_orders_the_findings(network):
    (stretch, rows), order = random_machine(200, 5), [3, 2, 0, 4, 1]
    *_, (_, plain) = steps(network, stretch, rows)
    *_, (_, shuffled) = steps(
        network, Stretch(stretch.rows[:, order], stretch.sensors[order]), rows[:, order]
    )
    torch.testing.assert_close(shuffled["findings"], plain["findings"][order], atol=5e-3, rtol=1e-3)


def test_strided_averages_are_those_of_every_reading():
    torch.manual_seed(0)
    values, rates, first = torch.randn(24, 2, 3), torch.tensor([1.0, 0.25]), torch.randn(2, 6)
    torch.testing.assert_close(
        running_averages(values, rates, first, 4), running_averages(values, rates, first, 1)[3::4]
    )


def test_the_gradients_written_by_hand_are_right():
    torch.manual_seed(0)
    kept, values = torch.rand(2, 6, 5, 2, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(gated_scan, (kept, values))
    assert torch.autograd.gradcheck(Pool([2, 3], values).gather, (values,))


@pytest.mark.parametrize("seed", range(8))
def test_episodes_are_finite_and_a_blamed_sensor_was_altered(seed):
    rng = np.random.default_rng(seed)
    log = Table("log", rng.normal(size=(900, 4)).cumsum(0), faulty=np.arange(900) % 300 > 280)
    for _ in range(10):
        episode = Streams([log], SMALL).episode(rng)
        stream, faults = to_stream(episode, SMALL.looks), episode.faults
        assert stream.features.shape[:2] == (SMALL.looks, len(episode.sensors))
        assert stream.features.isfinite().all() and stream.facts.isfinite().all()
        altered = (faults.values != faults.healthy)[:, faults.learned :].any(1)
        assert altered[(faults.truth.trouble == 1).any(1)].all()
        np.testing.assert_array_equal(faults.values[:, : faults.learned], faults.healthy[:, : faults.learned])


def test_revisited_draws_are_the_same_after_resuming():
    feed, cpu = Feed(lambda rng: [rng.random()], 0, 0), torch.device("cpu")
    whole = list(feed.revisited(range(9), (0, 2, 5), cpu, 0))
    assert whole[7] == [whole[7][0], whole[5][0], whole[2][0]]
    assert list(feed.revisited(range(6, 9), (0, 2, 5), cpu, 0)) == whole[6:]


def test_a_fleets_logs_tune_the_shipped_monitor_which_exports_and_watches(tmp_path, network):
    (tmp_path / "fleet").mkdir()
    for seed in range(3):
        rng = np.random.default_rng(seed)
        log = pd.DataFrame(rng.normal(size=(700, 1)) + 0.1 * rng.normal(size=(700, 3 + seed))).add_prefix("s")
        log.loc[600:, "s0"] += 2
        log.assign(seq=range(700), fault=["ok"] * 600 + ["leak"] * 100).to_csv(
            tmp_path / f"fleet/{seed}.csv", index=False
        )
    small = [f"--set=episodes.{key}={getattr(SMALL, key)}" for key in ("max_rows", "looks", "machines")]
    for words in (
        [
            "train",
            tmp_path / "fleet",
            "--from",
            "monitor",
            "--label",
            "fault",
            "--steps",
            12,
            *small,
            "-o",
            tmp_path / "run",
        ],
        ["export", tmp_path / "run", "-o", tmp_path / "bundle"],
    ):
        result = CliRunner().invoke(main, list(map(str, words)))
        assert result.exit_code == 0, result.output
    tuned = load_checkpoint(tmp_path / "run" / BEST)
    assert (tuned["step"], tuned["about"]["network"]["threshold"]) == (12, network.threshold)
    monitor = Monitor(tmp_path / "bundle").fit(log[:400])
    readings = [monitor.update(row) for row in log[400:].to_dict("records")]
    assert (any(reading.alarm for reading in readings[:200]), readings[-1].sensors[0]) == (False, "s0")
