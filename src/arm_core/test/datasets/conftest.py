"""Episodes of every kind of field, for the tests of the formats that we write."""

from dataclasses import replace

import numpy as np
import pytest

from arm_core.datasets.episode import Episode
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import Layout

FIELDS = (
    Field("joint_position", "joint_angles", (2,)),
    Field("joint_velocity", "joint_speeds", (2,)),
    Field("gripper", "gripper", (1,)),
    Field.pose("hand", symmetry=2),
    Field("goal", "position", (3,)),
    Field("sensors/force", "vector", (2,)),
)
CAMERAS = (Field("front", "image", (6, 8, 3)), Field("wrist", "image", (4, 4, 1)))


def make_episodes(lengths=(3, 5, 4), cameras=False):
    """Every second one lacks all that is optional."""
    rng = np.random.default_rng(0)
    fields = (*FIELDS[:2], *CAMERAS, *FIELDS[2:]) if cameras else FIELDS
    layout = Layout(fields, 3, "joint_delta", 20.0, ("a", "b"))
    episodes = []
    for number, steps in enumerate(lengths):
        observations = rng.standard_normal((steps + 1, layout.obs_dim)).astype(np.float32)
        quaternions = observations[:, 8:12]
        quaternions /= np.linalg.norm(quaternions, axis=1, keepdims=True)
        episode = Episode(
            layout,
            observations[:-1],
            rng.standard_normal((steps, 3)).astype(np.float32),
            task="tasks/mine.py",
            name=f"take {number} β",
            images={
                field.name: rng.integers(256, size=(steps, *field.shape), dtype=np.uint8)
                for field in fields
                if field.kind == "image"
            },
        )
        if number % 2 == 0:
            episode = replace(
                episode,
                final_observation=observations[-1],
                success=np.arange(steps) == steps - 1,
                outcome=[True, False, None][number // 2 % 3],
                rewards=rng.standard_normal(steps).astype(np.float32),
                teleoperated=True,
                intervened=rng.random(steps) < 0.5,
                cautions=("A hole was filled.", "The pose stopped."),
            )
        episodes.append(episode)
    return episodes


def assert_same_episodes(found, expected):
    def content(episode):
        images = {name: pictures[:] for name, pictures in episode.images.items()}
        types = {name: getattr(value, "dtype", None) for name, value in vars(episode).items()}
        return vars(episode) | {"images": images, "types": types}

    np.testing.assert_equal(list(map(content, found)), list(map(content, expected)))


@pytest.fixture(scope="session", name="make_episodes")
def make_episodes_fixture():
    return make_episodes


@pytest.fixture(scope="session", name="assert_same_episodes")
def assert_same_episodes_fixture():
    return assert_same_episodes
