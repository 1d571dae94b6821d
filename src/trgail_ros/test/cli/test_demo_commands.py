"""`trgail inspect` and `trgail convert`."""

import json
import shutil

import h5py
import numpy as np
import pytest

from arm_core import load_episodes
from arm_core.datasets.loading import digest
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.cli.main import main

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def foreign(tmp_path, monkeypatch):
    """Pusher's demos as another tool would save them, so with the fields in alphabetical order."""
    monkeypatch.chdir(tmp_path)
    episodes = load_episodes(load_task("pusher").shipped_demos)
    with h5py.File("theirs.hdf5", "w") as file:
        for number, episode in enumerate(episodes):
            demo = file.create_group(f"data/{MARKUP} {number}")
            demo["actions"] = episode.actions
            demo["obs/camera"] = np.zeros((len(episode), 2, 2, 3), np.uint8)
            demo.attrs["success"] = number > 2
            for field, values in episode.layout.split(episode.observations).items():
                demo[f"obs/{field}"] = values
        file["mask/few"] = [f"{MARKUP} 4".encode()]
    return episodes


def test_json_is_one_object_and_writes_no_file(foreign, capsys, tmp_path):
    main(["inspect", "theirs.hdf5", "--json"])
    found = json.loads(capsys.readouterr().out)
    assert (found["episodes"], found["steps"], found["action_dim"]) == (10, 1000, 7)
    assert found["beta"] == pytest.approx(
        (found["sli"] - np.mean(found["sli"])) / np.std(found["sli"])
    )
    assert found["tracking"]["measure"] == "success"
    assert [path.name for path in tmp_path.iterdir()] == ["theirs.hdf5"]


def test_json_lists_every_episode_and_what_was_left_out(foreign, capsys):
    with h5py.File("theirs.hdf5", "a") as file:
        file[f"data/{MARKUP} 3/actions"][:] = 0
    main(["inspect", "theirs.hdf5", "--json", "--exclude", f"{MARKUP} 0", f"{MARKUP} 9"])
    printed = capsys.readouterr()
    found = json.loads(printed.out)
    listed = found["per_episode"]
    assert [episode["name"] for episode in listed] == [f"{MARKUP} {n}" for n in range(1, 9)]
    assert [episode["outcome"] for episode in listed] == [False] * 2 + [True] * 6
    assert [episode["sli"] for episode in listed] == found["sli"]
    assert (listed[2]["steps"], listed[2]["sli"]) == (100, None)
    assert listed[2]["cautions"] == ["Its actions never change, so it has no SLI."]
    camera, excluded = found["left_out"]
    assert "'obs/camera'" in camera
    assert f"'{MARKUP} 9': named by --exclude" in excluded
    assert found["cautions"][-2:] == printed.err.splitlines() == [camera, excluded]


def test_a_files_name_excludes_all_its_episodes(foreign, tmp_path, capsys):
    shutil.copy("theirs.hdf5", "theirs.hdf5.h5")
    main(["inspect", ".", "--json", "--exclude", "theirs.hdf5", f"theirs.hdf5.h5/{MARKUP} 0"])
    names = json.loads(capsys.readouterr().out)["names"]
    assert names == [f"theirs.hdf5.h5/{MARKUP} {number}" for number in range(1, 10)]


def test_an_export_to_lerobot_comes_back_and_names_the_fields_left_out(foreign, capsys):
    with h5py.File("theirs.hdf5", "a") as file:
        for demo in file["data"].values():
            demo["obs/torque"] = np.zeros((100, 7))
    main(["convert", "theirs.hdf5", "--task", "pusher", "--to", "lerobot"])
    assert "Left out 'torque': not observed in pusher." in capsys.readouterr().err
    episodes = load_episodes("theirs-lerobot")
    assert (episodes[0].layout, episodes[0].task) == (foreign[0].layout, "pusher")
    assert [episode.outcome for episode in episodes] == [False] * 3 + [True] * 7
    assert digest(episodes) == digest(foreign)


def test_the_report_overwrites_nothing_and_names_stay_text(foreign, capsys, tmp_path, open_page):
    (tmp_path / "theirs-report.html").write_text("mine")
    main(["inspect", "theirs.hdf5"])
    assert "7 of 10" in capsys.readouterr().out
    assert (tmp_path / "theirs-report.html").read_text() == "mine"
    page = open_page(tmp_path / "theirs-report-2.html")
    names = page.locator(".episodes td:first-child").all_inner_texts()
    assert sorted(names) == [f"{MARKUP} {number}" for number in range(10)]
    assert "'obs/camera'" in page.locator("#notes").inner_text()
    assert page.eval_on_selector_all("img", "all => all.map(i => i.naturalWidth > 0)") == [True] * 2


def test_demos_with_no_motion_get_nulls_and_a_report(tmp_path, capsys):
    with h5py.File(tmp_path / "still.hdf5", "w") as file:
        file.update(observations=np.ones((3, 2)), actions=np.ones((3, 2)), timeouts=np.zeros(3))
    main(["inspect", str(tmp_path / "still.hdf5"), "--json", "--out", str(tmp_path / "r.html")])
    assert json.loads(capsys.readouterr().out)["sli"] == [None]
    assert "No SLI for 1 episode" in (tmp_path / "r.html").read_text()


def test_converting_keeps_everything_and_a_task_orders_the_fields(foreign):
    main(["convert", "theirs.hdf5", "--out", "all.hdf5"])
    for ours, theirs in zip(load_episodes("all.hdf5"), load_episodes("theirs.hdf5"), strict=True):
        np.testing.assert_equal(vars(ours), vars(theirs))
    main(["convert", "theirs.hdf5", "--out", "few.hdf5", "--task", "pusher", "--mask", "few"])
    (episode,) = load_episodes("few.hdf5")
    assert (episode.layout, episode.task) == (foreign[4].layout, "pusher")
    np.testing.assert_array_equal(episode.observations, foreign[4].observations)


@pytest.mark.usefixtures("no_animation")
def test_trgail_learns_the_same_from_a_foreign_file(foreign, run, small, tmp_path):
    options = ["train", "--no-ros", *small, "--steps", 0, "--out"]
    run(*options, "a")
    run(*options, "b", "--demos", "theirs.hdf5")
    assert (tmp_path / "a/policy.onnx").read_bytes() == (tmp_path / "b/policy.onnx").read_bytes()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("convert theirs.hdf5 --out theirs.hdf5", "already exists"),
        ("convert theirs.hdf5 --out new.hdf5 --fields hnd", "Did you mean 'hand'?"),
        ("convert theirs.hdf5 --out new.hdf5 --fields hand --task pusher", "is 3, not 23"),
        ("inspect theirs.hdf5 --out theirs.hdf5", "already exists"),
        ("convert theirs.hdf5 --to lerobot --out .", "already exists"),
        ("inspect theirs.hdf5 --exclude demo_3", "has no episode 'demo_3'"),
        ("inspect theirs.hdf5 --state-topic /arm", "is not a rosbag"),
        ("inspect theirs.hdf5 --mask many", "Choose from: few"),
    ],
)
def test_bad_requests(foreign, refusal, command, cause):
    assert cause in refusal(*command.split())
