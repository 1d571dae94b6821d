import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from arm_core.policy.features import Features, derived_features
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import Layout
from arm_core.support.errors import InputError

POSES = Layout((Field("hand", "pose", (7,)), Field("object", "pose", (7,))), 1)


@given(st.integers(0, 999))
def test_a_network_sees_a_poses_axes_in_the_base_frame_and_in_the_hands(seed):
    rng = np.random.default_rng(seed)
    hand_place, object_place = rng.normal(size=(2, 3))
    hand, thing = Rotation.from_quat(rng.normal(size=(2, 4)))
    sign = rng.choice([-1, 1])  # q and −q are one rotation.
    row = np.r_[
        hand_place, np.roll(hand.as_quat(), 1), object_place, sign * np.roll(thing.as_quat(), 1)
    ]
    axes = np.eye(3)[:2]
    expected = np.r_[
        hand.apply(axes).ravel(),
        thing.apply(axes).ravel(),
        hand.inv().apply(object_place - hand_place),
        (hand.inv() * thing).apply(axes).ravel(),
    ]
    assert derived_features(POSES, row.__getitem__) == pytest.approx(expected)


def test_only_the_kind_makes_a_field_a_position():
    def width(kind):
        layout = Layout((Field("a", kind, (3,)), Field("b", kind, (3,))), 1)
        return Features.fit(layout, torch.randn(9, 6), with_offsets=True).width

    assert (width("position"), width("joint_angles"), width("vector")) == (9, 6, 6)


def test_an_image_is_kept_out_of_the_row_and_every_kind_survives_storing():
    layout = Layout((*POSES.fields, Field("front", "image", (4, 6, 3))), 1, "torque", 5.0, ("a",))
    assert (layout.obs_dim, layout.located) == (14, ("hand", "object"))
    assert Layout.from_json(layout.to_json()) == layout
    with_image = Features.fit(layout, torch.zeros(2, 14), with_offsets=True)
    assert with_image.width == Features.fit(POSES, torch.zeros(2, 14), with_offsets=True).width


def test_a_wrong_kind_shape_or_quaternion_is_named():
    with pytest.raises(InputError, match="Did you mean 'position'"):
        Field("puck", "positon", (3,))
    with pytest.raises(InputError, match="cannot be of kind pose and shape"):
        Field("puck", "pose", (3,))
    rules = POSES.field("hand").rules
    assert rules.problem(rules.from_pose(np.ones(3), np.array([0, 1, 0, 0]))) is None
    assert "unit quaternion" in rules.problem(np.zeros(7))


@pytest.mark.parametrize(
    ("action_kind", "kinds"),
    [('"joint_delta"', ["joint_angles", "gripper", "position"]), ("null", ["vector"] * 3)],
)
def test_a_layout_of_format_1_gets_its_kinds(action_kind, kinds):
    text = (
        '{"fields": [["joint_position", 3], ["gripper", 1], ["hand", 3]], "action_dim": 4, '
        f'"action_kind": {action_kind}, "rate": 20.0, "joints": ["a", "b", "c"]}}'
    )
    assert [field.kind for field in Layout.from_json(text, format_version=1).fields] == kinds
