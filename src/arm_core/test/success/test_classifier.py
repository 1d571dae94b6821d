"""A square slides along a row to a mark. The takes give only their pictures and their outcomes."""

import numpy as np
import onnx
import pytest

from arm_core.datasets.episode import Episode
from arm_core.policy.policy_file import load_policy
from arm_core.rollouts import Environment, roll_out
from arm_core.rollouts.environment import Step
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import Layout
from arm_core.success.classifier import VERSION_KEY, HeldOut, SuccessClassifier, load_classifier
from arm_core.success.fitting import fit_classifier
from arm_core.success.judged_env import WithLearnedSuccess
from arm_core.success.labels import Labels, label_take
from arm_core.support.errors import InputError

CAMERA = Field.image("top", 32, 48)
LAYOUT = Layout((Field.vector("obs", 1), CAMERA), 1, rate=20)
MARK = 24  # pixels from the left


def pictures_at(places, height=32, width=48):
    pictures = np.full((len(places), height, width, 3), 200, np.uint8)
    for picture, place in zip(pictures, places, strict=True):
        picture[10:22, place : place + 10] = (0, 60, 220)
    return pictures


def take(start, end, outcome):
    places = [*range(start, end, 2), *[end] * 8]
    zeros = np.zeros((len(places), 1), np.float32)
    return Episode(LAYOUT, zeros, zeros, outcome=outcome, images={"top": pictures_at(places)})


@pytest.fixture(scope="module")
def model():
    takes = [take(start, MARK, True) for start in (0, 1, 3, 4)]
    return fit_classifier([*takes, take(0, 14, False), take(0, 5, None)], [CAMERA], updates=40)


def test_a_take_succeeds_once_it_looks_as_at_its_end_however_long_it_rests():
    pictures = pictures_at([0, 8, 16, 20, 23, *[24] * 40], 64, 64)[:, None]
    assert label_take(pictures, succeeded=True) == Labels(failing_until=3, succeeding_from=4)
    assert label_take(pictures, succeeded=False) == Labels(45, 45)


def test_it_sees_success_and_neither_a_short_move_nor_an_overshoot_that_no_take_shows(model):
    classifier = SuccessClassifier(model)
    assert classifier.cameras == (CAMERA,)
    assert classifier.held_out == HeldOut(5, 0, 1, 0, 0)
    probabilities = classifier.probability({"top": pictures_at([0, 14, MARK, 36])})
    assert (probabilities > 0.5).tolist() == [False, False, True, False]
    covered_or_noisy = np.random.default_rng(0).integers(0, [[[[1]]], [[[256]]]], (2, 32, 48, 3))
    assert classifier.probability({"top": covered_or_noisy.astype(np.uint8)}).max() < 0.01


def test_success_takes_three_steps_in_a_row_of_one_episode(model):
    class Slider(Environment):
        def reset(self, seed, ready=None):
            self.places = [0, MARK, MARK, 0, MARK, MARK, MARK, MARK][4 * seed :]
            return np.zeros((1, 1))

        def step(self, actions):
            self.places.pop(0)
            return Step(np.zeros((1, 1)), np.ones(1), np.ones(1, bool), len(self.places) == 1)

        def pictures(self):
            return {"top": pictures_at(self.places[:1])}

    env = WithLearnedSuccess(Slider(LAYOUT, 1, -np.ones(1), np.ones(1)), SuccessClassifier(model))
    for seed, expected in enumerate(([0, 0, 0, 0, 0, 1, 1], [0, 0, 1])):
        rollout = roll_out(env, lambda observations, images: observations, seed)
        assert rollout.success[:, 0].tolist() == rollout.rewards[:, 0].tolist() == expected


def test_an_episode_that_a_person_calls_a_failure_loses_its_earlier_rewards():
    class Overruled(Environment):
        def reset(self, seed, ready=None):
            self.seems_achieved = [False, True, True]
            return np.zeros((1, 1))

        def step(self, actions):
            success = np.array([self.seems_achieved.pop()])
            ended = not self.seems_achieved
            return Step(actions, 1.0 * success, success, ended, is_refuted=ended)

    env = Overruled(LAYOUT, 1, -np.ones(1), np.ones(1))
    rollout = roll_out(env, lambda observations, images: observations, seed=0)
    assert rollout.success[:, 0].tolist() == rollout.rewards[:, 0].tolist() == [0, 0, 0]


def test_what_is_no_classifier_or_cannot_teach_one_is_refused(model, tmp_path):
    path = tmp_path / "success.onnx"
    path.write_bytes(model)
    with pytest.raises(InputError, match="not a trgail policy"):
        load_policy(path)
    with pytest.raises(InputError, match=r"'top' is uint8 of shape \(1, 64, 64, 3\)"):
        load_classifier(path).judge({"top": pictures_at([0], 64, 64)})
    for metadata, words in (
        ({VERSION_KEY: "2"}, "newer trgail"),
        ({VERSION_KEY: "1"}, "damaged"),
        ({}, "not a classifier"),
    ):
        graph = onnx.load_from_string(model)
        onnx.helper.set_model_props(graph, metadata)
        path.write_bytes(graph.SerializeToString())
        with pytest.raises(InputError, match=rf"success\.onnx: .*{words}"):
            load_classifier(path)
    with pytest.raises(InputError, match="only 1 of its 2 takes are known to succeed"):
        fit_classifier([take(0, MARK, True), take(0, MARK, None)], [CAMERA])
    with pytest.raises(InputError, match="do not change"):
        fit_classifier([take(MARK, MARK, True) for _ in range(3)], [CAMERA])
