import json
import socket
from pathlib import Path

import pytest
from PIL import Image
from ray._common.usage.usage_lib import usage_stats_enabled

SWEEP = """
tasks: pusher
seeds: [0]
steps: 1600
episodes: 20
preset: small.yaml
studies:
  counts: {methods: [random, bc, trgail], demos: [1, 3], expert_steps: [0]}
  shipped: {methods: [gail, sparse], source: shipped, seeds: [0, 1]}
  quality: {methods: bc, demos: 3, expert_steps: [0, 1]}
"""


@pytest.fixture
def sweep(trgail, small, tmp_path):
    (tmp_path / "small.yaml").write_bytes(small[1].read_bytes())

    def sweep(content):
        (tmp_path / "mine.yaml").write_text(content)
        return trgail("sweep", "mine.yaml")

    return sweep


def test_a_sweep_survives_ctrl_c_skips_what_is_finished_and_reports(sweep, trgail, tmp_path):
    out = tmp_path / "runs/mine"
    job = sweep(SWEEP)
    job.wait_for(r"trgail-seed0-\w+: done")
    job.press_ctrl_c()
    assert job.wait() == 130
    assert "not run" in (out / "results.md").read_text()
    early = {path: path.stat().st_mtime_ns for path in out.glob("trials/*.json")}

    assert f"10 trials, of which {len(early)} are finished" in sweep(SWEEP).finish().output
    assert early == {path: path.stat().st_mtime_ns for path in early}
    table = (out / "results.md").read_text()
    for row in ("random", "BC, 1 demo,", "TRGAIL, 3 demos", "GAIL, 10 demos", "sparse RL"):
        assert f"| {row}" in table
    assert "not run" not in table
    for plot in ("counts-demos", "shipped-success", "quality-quality"):
        assert Image.open(out / f"{plot}.png").width > 400

    (result,) = out.glob("trials/pusher-gail-seed1-*.json")
    run = result.with_name(result.name.split(".")[0])
    by_hand = json.loads(
        trgail("eval", run, "--episodes", 20, "--seed", 1, "--json").finish().output
    )
    assert by_hand["mean_return"] == json.loads(result.read_text())["mean_return"]


def test_a_killed_sweep_leaves_no_worker(sweep, tmp_path, wait_until):
    job = sweep("{source: shipped, seeds: 0, steps: 1e9, preset: small.yaml}")
    wait_until(lambda: list(tmp_path.glob("runs/mine/trials/*/checkpoint.pt")))
    job.process.kill()
    assert wait_until(lambda: not job.survivors(), seconds=10)


def test_sparse_rl_runs_on_a_task_that_comes_with_no_demos(sweep):
    task = Path(__file__).parents[4] / "examples/drawer_task.py"
    job = sweep(
        f"{{tasks: {task}, methods: sparse, seeds: 0, steps: 1, episodes: 2, preset: small.yaml}}"
    )
    assert "| sparse RL | 0.00 |" in job.finish().output


def test_a_failed_run_stops_no_other_and_shows_in_the_table(sweep, tmp_path):
    variants = "variants: {wild | one: {critic_rate: 1e30}, sound: {}}"
    job = sweep(f"{{source: shipped, seeds: 0, steps: 8000, preset: small.yaml, {variants}}}")
    assert job.wait() == 1
    assert "diverged" in job.output
    table = (tmp_path / "runs/mine/results.md").read_text()
    assert r"| TRGAIL, 10 demos, wild \| one | 1 of 1 failed |" in table
    assert "| TRGAIL, 10 demos, sound | 0.01 |" in table


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("taks: [pusher]", "Did you mean 'tasks'?"),
        ("tasks: [pushr]", "Did you mean 'pusher'?"),
        ("methods: [ppo]", "'trgail'"),
        ("seeds: []", "at least 1"),
        ("seeds: [1, 1]", "repeats"),
        (f"seeds: {list(range(200))}\ndemos: {list(range(1, 200))}", "more than 20,000"),
        ("source: '{task}.hdf5'", "pusher.hdf5: no such file"),
        ("source: shipped\ndemos: 50", "holds 10 demos"),
        ("variants: {a: {clipp: 1}}", "Did you mean 'clip'?"),
        ("studies: {../up: {}}", "needs a name"),
    ],
)
def test_a_bad_sweep_file_is_refused_before_any_run(refusal, tmp_path, content, cause):
    (tmp_path / "mine.yaml").write_text(content)
    message = refusal("sweep", "mine.yaml")
    assert "mine.yaml: " in message
    assert cause in message


def test_a_cluster_that_is_not_there_is_refused(refusal, tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "1")
    (tmp_path / "mine.yaml").write_text("methods: random")
    assert "HOST:PORT" in refusal("sweep", "mine.yaml", "--ray", "cluster")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        assert "cannot be reached" in refusal("sweep", "mine.yaml", "--ray", address)
    assert not usage_stats_enabled()


def test_a_folder_of_other_files_is_left_alone(refusal, tmp_path):
    (tmp_path / "mine.yaml").write_text("methods: random")
    assert "not a sweep's" in refusal("sweep", "mine.yaml", "--out", ".")
