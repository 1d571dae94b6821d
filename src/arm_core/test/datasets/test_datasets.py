import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arm_core import load_episodes
from arm_core.datasets import save_episodes, sizes
from arm_core.datasets.episode import Episode
from arm_core.spaces.layout import Layout, mismatches
from arm_core.support.errors import InputError

LAYOUT = Layout((("joint_position", 2), ("object", 3)), 2, "torque", 20.0, ("a", "b"))


def make_episode(rng, steps, known=True):
    def values(*shape):
        return rng.standard_normal(shape).astype(np.float32)

    extras = (values(5), rng.random(steps) < 0.5, bool(rng.integers(2)), values(steps))
    return Episode(LAYOUT, values(steps, 5), values(steps, 2), *extras[: 4 * known], task="pusher")


def write_d4rl(path, steps=6, **changes):
    arrays = {
        "observations": np.arange(steps * 3.0).reshape(steps, 3),
        "actions": np.ones((steps, 2)),
        "timeouts": np.arange(steps) % 3 == 2,
    }
    with h5py.File(path, "w") as file:
        file.update({key: v for key, v in (arrays | changes).items() if v is not None})
    return path


@given(st.lists(st.tuples(st.integers(1, 5), st.booleans()), min_size=1, max_size=12))
def test_saved_episodes_come_back_whole_and_in_order(tmp_path_factory, shapes):
    rng, path = np.random.default_rng(0), tmp_path_factory.mktemp("demos") / "demos.hdf5"
    episodes = [make_episode(rng, *shape) for shape in shapes]
    save_episodes(path, episodes)
    for found, saved in zip(load_episodes(path), episodes, strict=True):
        np.testing.assert_equal(vars(found), vars(saved) | {"task": "pusher", "name": found.name})


def test_our_file_has_what_robomimic_reads(tmp_path):
    episode = make_episode(np.random.default_rng(0), 4)
    save_episodes(tmp_path / "d.hdf5", [episode])
    with h5py.File(tmp_path / "d.hdf5") as file:
        demo = file["data/demo_0"]
        assert file["data"].attrs["total"] == demo.attrs["num_samples"] == 4
        np.testing.assert_array_equal(demo["next_obs/object"][:3], demo["obs/object"][1:])
        np.testing.assert_array_equal(demo["next_obs/object"][3], episode.final_observation[2:])


def test_saving_never_overwrites(tmp_path):
    (tmp_path / "d.hdf5").write_text("mine")
    with pytest.raises(InputError, match="already exists"):
        save_episodes(tmp_path / "d.hdf5", [make_episode(np.random.default_rng(0), 2)])
    assert (tmp_path / "d.hdf5").read_text() == "mine"


def test_a_newer_format_is_refused(tmp_path):
    save_episodes(tmp_path / "d.hdf5", [make_episode(np.random.default_rng(0), 2)])
    with h5py.File(tmp_path / "d.hdf5", "a") as file:
        file["data"].attrs["trgail_format_version"] = 99
    with pytest.raises(InputError, match="Upgrade"):
        load_episodes(tmp_path / "d.hdf5")


def test_d4rl_episodes_end_at_either_flag_and_at_the_end_of_the_file(tmp_path):
    path = write_d4rl(tmp_path / "d.hdf5", steps=7, terminals=np.arange(7) == 0)
    episodes = load_episodes(path)
    assert [len(episode) for episode in episodes] == [1, 2, 3, 1]
    assert episodes[1].observations[0].tolist() == [3, 4, 5]
    assert all(episode.outcome is None for episode in episodes)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"steps": 0}, "no episodes"),
        ({"actions": None}, "no 'actions'"),
        ({"timeouts": None}, "cannot be told apart"),
        ({"observations": np.ones((5, 3))}, "5 rows for 6 actions"),
        ({"observations": np.full((6, 3), np.nan)}, "NaN in row 0"),
        ({"actions": np.full((6, 2), np.inf)}, "inf in row 0"),
        ({"actions": np.full((6, 2), 1e30)}, r"1e\+30 in row 0"),
        ({"actions": np.array([b"x"] * 6)}, "row of numbers"),
    ],
)
def test_bad_content_names_the_file_and_the_cause(tmp_path, changes, cause):
    with pytest.raises(InputError, match=f"d.hdf5: .*{cause}"):
        load_episodes(write_d4rl(tmp_path / "d.hdf5", **changes))


@given(st.floats(0, 0.99))
def test_a_file_cut_anywhere_is_refused(tmp_path_factory, share):
    path = write_d4rl(tmp_path_factory.mktemp("cut") / "d.hdf5")
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(InputError, match=r"d\.hdf5"):
        load_episodes(path)


def test_files_past_the_limits_are_refused(tmp_path, monkeypatch):
    with h5py.File(tmp_path / "wide.hdf5", "w") as file:
        for key in ("observations", "actions"):
            file.create_dataset(key, (10**8, 11), np.float32)  # which takes no space yet
    with pytest.raises(InputError, match=r"wide\.hdf5: holds more than 2,000,000,000 values"):
        load_episodes(tmp_path / "wide.hdf5")
    with pytest.raises(InputError, match="more than 500,000 episodes"):
        load_episodes(write_d4rl(tmp_path / "many.hdf5", 1_500_003))
    (folder := tmp_path / "parts").mkdir()
    for name in "ab":
        save_episodes(folder / f"{name}.hdf5", [make_episode(np.random.default_rng(0), 10)])
    monkeypatch.setattr(sizes, "MAX_VALUES", 100)
    assert load_episodes(folder / "a.hdf5")
    with pytest.raises(InputError, match="parts: holds more than 100 values"):
        load_episodes(folder)


def test_early_d4rl_files_are_cut_at_the_time_limit(tmp_path):
    path = write_d4rl(tmp_path / "d.hdf5", 2500, timeouts=None, terminals=np.arange(2500) == 299)
    assert [len(episode) for episode in load_episodes(path)] == [300, 1000, 1000, 200]


def test_layouts_are_compared_as_far_as_both_are_known():
    assert mismatches(Layout.from_widths(5, 2), LAYOUT) == []
    assert mismatches(Layout.from_widths(4, 2), LAYOUT) == ["observation width is 4, not 5"]
    faster = Layout(LAYOUT.fields, 2, "torque", 50.0, LAYOUT.joints)
    assert mismatches(faster, LAYOUT) == ["rate in Hz is 50.0, not 20.0"]
