"""Kills, Ctrl-C and resuming, with real processes."""

import shutil
import signal
import subprocess
import sys

import psutil
import pytest

from arm_core import load_policy
from arm_core.runs.checkpoints import load_checkpoint
from arm_sim_bridge.setups.task_loading import load_task

STEPS = ["--steps", 40_000]  # past the first validation after the start
FOR_EVER = ["--steps", 10**9]

pytestmark = pytest.mark.xdist_group("one_undisturbed_run")


def outcome(run):
    """The kept policy, and the last one, which differs after any slip."""
    state = load_checkpoint(run / "checkpoint.pt")["learner"]
    return (run / "policy.onnx").read_bytes(), {key: v.tolist() for key, v in state.items()}


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory, small):
    run = tmp_path_factory.mktemp("undisturbed")
    options = map(str, [*small, *STEPS, "--out", run])
    subprocess.run([sys.executable, "-m", "trgail_ros", "train", "--no-ros", *options], check=True)
    return run


@pytest.fixture
def training(trgail, small, tmp_path, wait_until):
    job = trgail("train", *small, *FOR_EVER, "--out", "run", "--namespace", "busy")
    wait_until((tmp_path / "run/policy.onnx").exists)
    return job


@pytest.mark.parametrize(
    ("victim", "other", "why"),
    [
        ("sim_node", "learner_node", "learner: The sim node has not answered"),
        ("learner_node", "sim_node", "sim: The learner has sent nothing"),
    ],
)
def test_when_a_node_is_killed_the_other_stops_and_says_why(training, tmp_path, victim, other, why):
    survivor = training.node(other)
    training.node(victim).kill()
    assert psutil.wait_procs([survivor], timeout=5)[1] == []
    assert training.wait() == 1
    assert why in training.output
    assert not training.survivors()
    assert load_policy(tmp_path / "run").task == "pusher"


def test_ctrl_c_keeps_the_policy_and_leaves_no_process(training, tmp_path):
    training.press_ctrl_c()
    training.wait_for("Interrupted after")
    training.press_ctrl_c()
    assert training.wait() == 130
    assert not training.survivors()
    assert "Traceback" not in training.output
    assert load_policy(tmp_path / "run").task == "pusher"
    assert (tmp_path / "run/report.html").exists()


def test_ctrl_c_while_the_nodes_start_is_quiet(trgail, wait_until):
    job = trgail("train")
    wait_until(lambda: len(job.survivors()) == 3)
    job.press_ctrl_c()
    assert job.wait() == 130
    assert not job.survivors()
    assert "Traceback" not in job.output


def test_the_nodes_die_with_the_command(training, wait_until):
    training.process.kill()
    assert wait_until(lambda: not training.survivors(), seconds=5)


def test_a_running_jobs_folder_and_namespace_are_refused_to_a_second(training, trgail):
    second = trgail("train", "--namespace", "busy"), trgail("train", "--resume", "--out", "run")
    assert [job.wait() for job in second] == [1, 1]
    assert "already running" in second[0].output
    assert "still going" in second[1].output
    assert training.process.poll() is None


@pytest.mark.usefixtures("no_animation")
def test_a_run_that_is_stopped_again_and_again_ends_the_same(
    trgail, small, tmp_path, undisturbed, wait_until, monkeypatch
):
    monkeypatch.setenv("TTY_COMPATIBLE", "1")  # so that the progress bar shows every iteration
    monkeypatch.setenv("TERM", "xterm")
    run = tmp_path / "runs/pusher-1"
    job = trgail("train", *small, *STEPS)
    wait_until((run / "config.yaml").exists)
    job.kill()  # before there is a checkpoint
    saved = 0
    for ending, options in ((signal.SIGINT, []), (signal.SIGKILL, ["--no-ros"])):
        (run / "policy.onnx").unlink(missing_ok=True)  # as after a kill just behind a checkpoint
        job = trgail("train", "--resume", *options)
        wait_until((run / "policy.onnx").exists)
        job.wait_for(f" {saved + 4800:,} steps ")
        job.process.send_signal(ending)
        job.wait()
        saved = load_checkpoint(run / "checkpoint.pt")["history"]["steps"]
        assert 0 < saved < STEPS[1]
    # What a kill leaves in the middle of a checkpoint.
    (run / ".checkpoint.pt.partial").write_bytes((run / "checkpoint.pt").read_bytes()[:999])
    trgail("train", *small, *STEPS, "--resume", "--out", run).finish()
    assert outcome(run) == outcome(undisturbed)


def test_resuming_as_another_run_is_refused(refusal, undisturbed, tmp_path):
    shutil.copytree(undisturbed, tmp_path / "run")
    resume = ["train", "--resume", "--out", "run"]
    assert "task pusher, not striker" in refusal(*resume, "--task", "striker")
    assert "seed 0, not 3" in refusal(*resume, "--seed", 3)
    assert "alpha 0.5, not 1" in refusal(*resume, "--alpha", 1)
    assert "other demos" in refusal(*resume, "--demo-count", 5)
    assert "demos of striker" in refusal(*resume, "--demos", load_task("striker").shipped_demos)
    assert "holds no run" in refusal("train", "--resume", "--out", "elsewhere")
    assert "no such run" in refusal("train", "--resume")


@pytest.mark.parametrize("damage", ["cut", "zeroed", "empty", "gone"])
def test_resuming_from_a_damaged_checkpoint_is_refused(refusal, undisturbed, tmp_path, damage):
    path = shutil.copytree(undisturbed, tmp_path / "run") / "checkpoint.pt"
    content = path.read_bytes()
    spoilt = {"cut": content[:-100], "zeroed": content[:9000] + bytes(900) + content[9900:]}
    path.write_bytes(spoilt.get(damage, b""))
    if damage == "gone":
        path.unlink()
    assert "run/checkpoint.pt" in refusal("train", "--resume", "--out", "run", "--steps", 10**6)


@pytest.mark.usefixtures("no_animation")
def test_a_finished_run_can_be_lengthened_with_its_demos_moved(run, undisturbed, tmp_path):
    shutil.copytree(undisturbed, tmp_path / "run")
    shutil.copy(load_task("pusher").shipped_demos, tmp_path / "moved.hdf5")
    options = ["--resume", "--no-ros", "--out", "run", "--demos", "moved.hdf5", "--steps", 41_600]
    assert "Done after 41,600 steps" in run("train", *options)
