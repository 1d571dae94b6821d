"""Sessions added to a copy of a bag that the first release recorded."""

import shutil
from pathlib import Path

import pytest
from rosbags.rosbag2 import Reader
from rosbags.typesys import Stores, get_typestore

from arm_core import load_episodes
from arm_core.datasets.bags.marks import Amendment
from arm_core.datasets.episode import digest
from arm_core.support.errors import InputError
from arm_sim_bridge.setups.task_loading import load_task
from arm_sim_bridge.teleop.bag_folder import next_session
from arm_sim_bridge.teleop.bag_writer import BagWriter

RELEASED_BAG = Path(__file__).parents[3] / "trgail_ros/test/format_1/bag"
MARKS = "/sim/later/episode/marks"
TEXT = "std_msgs/msg/String"


@pytest.fixture
def bag(tmp_path):
    return Path(shutil.copytree(RELEASED_BAG, tmp_path / "renamed"))


def begin_session(bag):
    (take, *_) = load_episodes(RELEASED_BAG)
    return BagWriter(bag, {MARKS: TEXT}, file=next_session(bag, take.task, take.layout).file)


def amend(bag, amendment, is_killed=False):
    store = get_typestore(Stores.ROS2_JAZZY)
    writer = begin_session(bag)
    writer.write(MARKS, 1, bytes(store.serialize_cdr(store.types[TEXT](amendment.mark()), TEXT)))
    writer.flush()
    if is_killed:
        writer._file.close()
    else:
        writer.close()


def test_later_sessions_amend_a_take_however_the_bag_is_named(bag):
    released = load_episodes(bag)
    numbers = [int(take.name.split()[1]) for take in released]
    amend(bag, Amendment(numbers[0], outcome=not released[0].outcome), is_killed=True)
    for number in numbers:
        amend(bag, Amendment(number, removed=True))
    ways_to_name_it = (bag, bag / "bag_0.mcap", bag.parent)
    for path in ways_to_name_it:
        with pytest.raises(InputError, match=r"removed|no kept take"):
            load_episodes(path)

    amend(bag, Amendment(numbers[0], removed=False))
    for path in ways_to_name_it:
        (take,) = load_episodes(path)
        assert take.outcome == (not released[0].outcome)
        assert digest([take]) == digest(released[:1])
    with Reader(bag) as reader:
        assert reader.topics[MARKS].msgcount == len(numbers) + 1


def test_a_session_with_no_take_leaves_nothing(bag, tmp_path):
    before = {path: path.read_bytes() for path in bag.iterdir()}
    begin_session(bag).close()
    begin_session(tmp_path / "new").close()
    assert {path: path.read_bytes() for path in bag.iterdir()} == before
    assert not (tmp_path / "new").exists()


def test_takes_are_added_only_to_their_own_task_and_by_one_job(bag):
    with pytest.raises(InputError, match="holds takes of"):
        next_session(bag, "thrower", load_task("thrower").layout)
    writer = begin_session(bag)
    with pytest.raises(InputError, match="another job is recording"):
        begin_session(bag)
    shutil.rmtree(bag)
    with pytest.raises(OSError, match="deleted"):
        writer.flush(to_disk=True)
    writer._file.close()
