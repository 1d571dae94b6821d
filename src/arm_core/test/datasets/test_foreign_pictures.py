"""Cameras in LeRobot's videos and columns, and in robomimic's and ALOHA's arrays."""

import io
import json
from dataclasses import replace

import av
import h5py
import numpy as np
import pyarrow
import pytest
from PIL import Image
from pyarrow import parquet

from arm_core import load_episodes
from arm_core.datasets import export_lerobot, save_episodes
from arm_core.datasets.cameras import with_pictures
from arm_core.datasets.lerobot import video_writing
from arm_core.datasets.notes import Notes
from arm_core.support.errors import InputError

KEY = "observation.images.top"
VIDEO = f"videos/chunk-000/{KEY}/episode_000000.mp4"
VIDEO_PATH = "videos/chunk-{episode_chunk:03d}/{video_key}/episode_{episode_index:06d}.mp4"
FPS = 10


def numbered(numbers, size=(16, 32)):
    """The red of picture n is 8 n, which a lossy codec keeps well enough to tell n."""
    colours = np.array([(8 * number, 128, 30) for number in numbers], np.uint8)
    return np.tile(colours[:, None, None], (1, *size, 1))


def numbers_of(pictures):
    np.testing.assert_allclose(pictures[:, 4, 4, 1:], [[128, 30]] * len(pictures), atol=5)
    return (pictures[:, 4, 4, 0] / 8).round().astype(int).tolist()


def encoded(picture, kind="JPEG"):
    buffer = io.BytesIO()
    Image.fromarray(picture).save(buffer, kind, quality=95)
    return buffer.getvalue()


def write_v2(folder, timestamps, frames=None, rate=FPS, codec="h264", **columns):
    """One episode. H.264's frames are stored out of order, with a key frame in every eight."""
    steps = len(timestamps)
    columns = {
        "observation.state": np.arange(steps) + 1.0,
        "action": np.ones(steps),
        "timestamp": np.float32(timestamps),
        "frame_index": np.arange(steps),
        "episode_index": np.zeros(steps, int),
    } | columns
    for name in ("meta", "data/chunk-000", f"videos/chunk-000/{KEY}"):
        (folder / name).mkdir(parents=True)
    table = pyarrow.table(columns)
    parquet.write_table(table, folder / "data/chunk-000/0.parquet", row_group_size=4)
    info = {
        "codebase_version": "v2.1",
        "fps": FPS,
        "video_path": VIDEO_PATH,
        "features": {KEY: {"dtype": "image" if KEY in columns else "video"}},
    }
    (folder / "meta/info.json").write_text(json.dumps(info))
    with av.open(folder / VIDEO, "w", options={"movflags": "faststart"}) as container:
        options = {"g": "8", "qmax": "2"}
        if codec == "h264":
            options["x264-params"] = "b-adapt=0:scenecut=0:qp=4"
        stream = container.add_stream(codec, rate, options, width=32, height=16)
        for picture in numbered(range(frames or steps)):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
    return folder


@pytest.mark.parametrize("codec", ["h264", "mpeg4"])
def test_any_frames_of_a_video_come_in_the_order_asked_for(tmp_path, codec):
    write_v2(tmp_path, np.arange(30) / FPS, codec=codec)
    notes = Notes()
    assert load_episodes(tmp_path, notes=notes)[0].images == {}
    assert notes.left_out == [f"Left out '{KEY}': pictures are read only for --cameras top."]
    pictures = load_episodes(tmp_path, cameras=["top"])[0].images["top"]
    assert numbers_of(pictures[:]) == list(range(30))
    assert numbers_of(np.array([pictures[step] for step in range(30)])) == list(range(30))
    for steps in np.random.default_rng(0).integers(30, size=(5, 4)):
        assert numbers_of(pictures[steps]) == steps.tolist()


@pytest.mark.parametrize(
    ("timestamps", "video", "expected"),
    [
        (np.arange(20) * 0.13, {}, [range(20)]),  # a slow recorder's measured times
        (np.arange(20) * 0.13, {"frames": 21}, [range(20)]),
        (np.r_[0:9, 12:20] / FPS, {"frames": 20}, [range(9), range(12, 20)]),
        (np.arange(10) / FPS + 0.01, {"frames": 30, "rate": 30}, [range(0, 30, 3)]),
    ],
)
def test_each_row_gets_its_own_frame(tmp_path, timestamps, video, expected):
    episodes = load_episodes(write_v2(tmp_path, timestamps, **video), cameras=["top"])
    assert [numbers_of(part.images["top"][:]) for part in episodes] == list(map(list, expected))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda file: file.unlink(), f"lacks its file '{VIDEO}'"),
        (lambda file: file.write_bytes(file.read_bytes()[:-40]), f"{VIDEO}: is cut short"),
        (lambda file: file.write_bytes(file.read_bytes()[:200]), f"{VIDEO}: is cut short"),
        (lambda file: file.write_text("version https://git-lfs.github"), "Git LFS pointer"),
        (lambda file: file.write_text("ffconcat version 1.0\nfile other.mp4\n"), "is no MP4"),
        (lambda file: None, "has 12 frames for the 20 steps of episode 0"),
    ],
)
def test_a_faulty_video_is_refused_before_it_is_used(tmp_path, spoil, cause):
    spoil(write_v2(tmp_path, np.arange(20) / FPS, frames=12) / VIDEO)
    with pytest.raises(InputError, match=cause):
        load_episodes(tmp_path, cameras=["top"])
    assert len(load_episodes(tmp_path)[0]) == 20


def test_a_column_of_pictures_follows_its_rows(tmp_path):
    order = np.random.default_rng(0).permutation(10)
    cells = [{"bytes": encoded(picture), "path": None} for picture in numbered(order)]
    (tmp_path / "loose.png").write_bytes(encoded(numbered(order)[5], "PNG"))
    cells[5] = {"bytes": None, "path": "loose.png"}
    write_v2(tmp_path, order / FPS, frame_index=order, **{KEY: cells})
    (episode,) = load_episodes(tmp_path, cameras=["front=top"])
    assert numbers_of(episode.images["front"][:]) == list(range(10))


@pytest.mark.parametrize("megabytes", [200, 1e-6])
def test_an_export_as_video_comes_back_but_for_the_codecs_loss(
    tmp_path, monkeypatch, make_episodes, megabytes
):
    monkeypatch.setattr(video_writing, "VIDEO_MEGABYTES", megabytes)
    spans = [range(3), range(3, 28), range(28, 29), range(29, 31)]
    episodes = [
        with_pictures(episode, {"even": numbered(span), "odd": numbered(span, (9, 11))})
        for episode, span in zip(make_episodes(map(len, spans)), spans, strict=True)
    ]
    export_lerobot(tmp_path / "out", episodes, as_video=True)
    save_episodes(tmp_path / "back.hdf5", load_episodes(tmp_path / "out"))
    for found, episode in zip(load_episodes(tmp_path / "back.hdf5"), episodes, strict=True):
        assert (found.layout, found.name) == (episode.layout, episode.name)
        for name, pictures in episode.images.items():
            np.testing.assert_allclose(found.images[name][:].astype(int), pictures, atol=5)
    assert list(load_episodes(tmp_path / "out", cameras=["odd"])[0].images) == ["odd"]


def test_alohas_arrays_and_its_padded_jpegs_show_the_same_colours(tmp_path):
    pictures = numbered(range(20, 25))
    with h5py.File(tmp_path / "episode_0.hdf5", "w") as file:
        file["action"] = file["observations/qpos"] = np.ones((5, 2))
        file["observations/images/cam_high"] = pictures
        file["observations/images/cam_depth"] = pictures
        # ALOHA gives RGB to an encoder that expects BGR.
        jpegs = [encoded(picture[..., ::-1]).ljust(2000, b"\0") for picture in pictures]
        file["observations/images/cam_low"] = np.array(list(map(list, jpegs)), np.uint8)
    (episode,) = load_episodes(tmp_path, cameras=["high", "low"])
    for found in episode.images.values():
        assert numbers_of(found[:]) == list(range(20, 25))
    with pytest.raises(InputError, match=r"Choose from: 'cam_high', 'cam_low'\."):
        load_episodes(tmp_path, cameras=["depth"])


def test_robomimics_arrays_of_any_usual_shape_become_rgb(tmp_path):
    pictures = np.random.default_rng(0).integers(256, size=(3, 8, 10, 4), dtype=np.uint8)
    rgb = pictures[..., :3]
    stored = {"alpha": pictures, "first": rgb.transpose(0, 3, 1, 2), "grey": rgb[..., 0]}
    with h5py.File(tmp_path / "d.hdf5", "w") as file:
        demo = file.create_group("data/demo_0")
        demo["actions"] = demo["obs/state"] = np.ones((3, 2))
        for name, array in (stored | {"short": rgb[:2]}).items():
            demo[f"obs/{name}_image"] = array
        demo.create_dataset("obs/huge_image", (3, 5000, 9000, 3), np.uint8)
    (episode,) = load_episodes(tmp_path / "d.hdf5", cameras=list(stored))
    found = [episode.images[name][:] for name in stored]
    np.testing.assert_array_equal(found, [rgb, rgb, rgb[..., [0, 0, 0]]])
    for camera, cause in {"short": "2 pictures of 'short' for 3", "huge": "9,000×5,000"}.items():
        with pytest.raises(InputError, match=cause):
            load_episodes(tmp_path / "d.hdf5", cameras=[camera])

    other = replace(episode, name="other", images={}, layout=episode.layout.with_cameras(()))
    with pytest.raises(InputError, match=r"cameras are none, not alpha \(10×8\)"):
        save_episodes(tmp_path / "mixed.hdf5", [episode, other])
