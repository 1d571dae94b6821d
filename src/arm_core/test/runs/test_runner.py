import signal

import pytest
import torch
from scipy.stats import binomtest

from arm_core.runs.checkpoints import load_checkpoint
from arm_core.runs.evaluation import wilson_interval
from arm_core.runs.folder import RunFolder
from arm_core.runs.learner import Learner, Status
from arm_core.runs.runner import Runner
from arm_core.support.errors import InputError
from arm_core.support.stopping import StopRequest


class Counting(Learner):
    def __init__(self, stored):
        self.count = stored["count"] if stored else 0
        torch.set_num_threads(torch.get_num_threads() + 1)

    @property
    def is_finished(self):
        return self.count == 5

    def work(self, check_stop):
        self.count += 1

    def state(self):
        return {"count": self.count}

    def policy_file(self):
        return b"|" * self.count

    def curves(self):
        return {"counting": [{"steps": step, "value": step} for step in range(self.count)]}

    def status(self):
        return Status("counting", self.count, 5, "")

    def write_report(self, folder):
        folder.report.write_text(str(self.count))


def test_a_stopped_run_is_saved_reported_and_resumed(tmp_path):
    folder = RunFolder(tmp_path)
    stop = StopRequest()
    threads = torch.get_num_threads()

    def stop_at_three(learner):
        if learner.count == 3:
            stop.received = signal.SIGINT

    assert not Runner(folder, {"seed": 0}, stop).run(Counting, stop_at_three).is_finished
    assert load_checkpoint(folder.checkpoint)["count"] == 3
    assert (folder.policy.read_bytes(), folder.report.read_text()) == (b"|||", "3")
    assert torch.get_num_threads() == threads

    with pytest.raises(InputError, match="is not of the run"):
        Runner(folder, {"seed": 1}, StopRequest()).run(Counting)
    seen = []
    Runner(folder, {"seed": 0}, StopRequest()).run(Counting, lambda it: seen.append(it.count))
    assert (seen, folder.policy.read_bytes()) == ([3, 4, 5], b"|||||")


@pytest.mark.parametrize(("successes", "episodes"), [(0, 10), (7, 10), (1000, 1000), (981, 1000)])
def test_the_interval_is_wilsons(successes, episodes):
    expected = binomtest(successes, episodes).proportion_ci(method="wilson")
    assert wilson_interval(successes, episodes) == pytest.approx(expected, abs=1e-6)
