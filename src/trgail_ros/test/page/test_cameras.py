"""Cameras on topics, with real nodes: recorded by teleop, and seen by a policy and a classifier."""

import array
import json
import signal
from dataclasses import asdict, replace

import numpy as np
import pytest
from playwright.sync_api import expect
from sensor_msgs.msg import Image, JointState
from std_msgs.msg import Bool
from std_srvs.srv import Trigger
from websockets.sync.client import connect

from arm_core.datasets.loading import load_episodes
from arm_core.policy.onnx_graph import PolicyGraph
from arm_core.policy.policy_file import NO_BETA
from arm_core.robot.profile_files import load_robot
from arm_core.spaces.arm_interface import arm_layout
from arm_core.spaces.fields import Field
from arm_core.success.classifier import OUTPUT, VERSION_KEY, HeldOut
from arm_sim_bridge.ros.messages import LATEST_QOS

# An absolute topic, which a simulated job must keep in its own namespace.
PROFILE = """
extends: fr3
state_rate: 100
safety: {timeout: 1}
cameras:
  front: {topic: /lab/front/image_raw, max_delay: 1}
  wrist: {topic: wrist/image_raw/compressed, max_delay: 1}
"""
CAMERAS = (Field.image("front", 24, 32), Field.image("wrist", 16, 16))


def brightness(graph, camera):
    """(arms, 1), from 0 to 1."""
    pixels = graph.pictures[camera].as_floats()
    return graph.node("ReduceMean", pixels, axes=[1, 2, 3]).reshaped(1) / 255


@pytest.fixture
def lab(tmp_path):
    """A profile, a policy that turns a joint as fast as it is bright, and a gullible classifier."""
    (tmp_path / "lab.yaml").write_text(PROFILE)
    layout = arm_layout(load_robot("fr3"), poses=()).with_cameras(CAMERAS[:1])
    graph = PolicyGraph(layout, state_dim=1)
    action = graph.join([brightness(graph, "front") * 0.004, graph.obs.columns(0, 6) * 0])
    policy = graph.to_file(action, graph.state, "franka_push", NO_BETA)
    (tmp_path / "policy.onnx").write_bytes(policy)

    layout = replace(layout, fields=CAMERAS[1:])
    graph = PolicyGraph(layout, state_dim=0)
    held_out = json.dumps(asdict(HeldOut(1, 1, 0, 0, 0)))
    metadata = {VERSION_KEY: 1, "layout": layout.to_json(), "task": "", "streak": 3}
    score = brightness(graph, "wrist") * 0.1 + 0.9
    classifier = graph.to_scoring_file(OUTPUT, score, metadata | {"held_out": held_out})
    (tmp_path / "success.onnx").write_bytes(classifier)
    return ["--task", "franka_push", "--arm", "lab.yaml", "--namespace", "test"]


def test_a_policy_sees_a_person_overrules_and_a_failing_camera_stops_the_arm(
    lab, trgail, ros_node, address_of, visit, wait_until
):
    node, executor = ros_node
    heard = {}
    for kind, topic in ((Bool, "task/success"), (JointState, "arm/command")):
        node.create_subscription(kind, topic, lambda m, t=topic: heard.update({t: m}), LATEST_QOS)

    def until(condition):
        return wait_until(lambda: executor.spin_once(0) or condition(), 30)

    job = trgail(
        "run", "policy.onnx", "--robot", "standin", "--success", "success.onnx", "--page", *lab
    )
    screen = visit(address_of(job))
    screen.says("arm the guard")
    expect(screen.page.locator("#cameras img:not(.stale)")).to_have_count(2)
    front = screen.page.get_by_alt_text("Camera front")
    expect(front).to_have_js_property("naturalWidth", 32)
    assert "policy" not in [
        each.node_name for each in node.get_subscriptions_info_by_topic("/sim/test/task/object")
    ]

    screen["arm"].click()
    screen.says("The cameras see a success", "verdict")
    screen.check("seeing")
    screen["call-failure"].click()
    screen.says("Overruled: it is a failure", "verdict")
    until(lambda: "task/success" in heard and not heard["task/success"].data)
    until(lambda: heard["arm/command"].name and heard["arm/command"].position[0] > 0.003)
    job.wait_for("Episode 1: failure")

    screen.says("The cameras see a success", "verdict")
    overrulings = node.create_publisher(Bool, "task/overrule", 1)
    until(overrulings.get_subscription_count)
    overrulings.publish(Bool(data=True))
    job.wait_for("Overruled: episode 2 is a success")

    # Best-effort, as some drivers are.
    stranger = node.create_publisher(Image, "lab/front/image_raw", LATEST_QOS)
    picture = Image(height=2, width=4, encoding="bgr8", step=16, data=array.array("B", bytes(32)))
    picture.header.stamp = node.get_clock().now().to_msg()
    until(lambda: stranger.publish(picture) or "4×2" in screen["guard-reason"].inner_text())
    screen.says("front (/sim/test/lab/front/image_raw) gives 4×2 pixels, not 32×24", "guard-reason")

    screen["arm"].click()
    expect(screen["guard-mode"]).to_have_text("running")
    for renderer in job.node("standin_node").children():
        renderer.send_signal(signal.SIGSTOP)
    screen.says("is late: its newest picture is stamped over 1 s behind", "guard-reason")
    expect(screen.page.locator("#cameras img.stale")).to_have_count(2)


def test_teleop_records_pictures_and_adds_only_the_same_cameras(
    lab, trgail, ros_node, gl_library, wait_until, tmp_path, refusal, address_of
):
    node, executor = ros_node

    def call(service):
        client = node.create_client(Trigger, service)
        assert client.wait_for_service(60)

        def ask():
            answer = client.call_async(Trigger.Request())
            executor.spin_until_future_complete(answer, 3)
            return answer.done() and answer.result().success

        wait_until(ask)

    job = trgail("teleop", "--cameras", "wrist", "front", "--out", "bag", "--speed", 1, *lab)
    call("take/start")
    call("take/keep_success")
    origin, key = address_of(job).split("/#")
    with connect(f"ws{origin.removeprefix('http')}/{key}/cameras", origin=origin) as page:

        def pictures_of(take):
            page.send(json.dumps({"take": take, "step": 10**6}))
            return json.loads(page.recv())

        assert wait_until(lambda: pictures_of(1)["wrist"]).startswith("data:image/jpeg")
        assert pictures_of(2) == {"wrist": None, "front": None}
    job.press_ctrl_c()
    job.wait()

    (episode,) = load_episodes(tmp_path / "bag")
    assert episode.layout.cameras == (Field.image("front", 64, 64), Field.image("wrist", 64, 64))
    for pictures in episode.images.values():
        assert len(pictures) == len(episode)
        assert np.ptp(pictures[0]) > 50
    assert "holds takes with the cameras front (64×64), wrist (64×64)" in refusal(
        "teleop", "--cameras", "front", "--out", "bag", *lab
    )


def test_a_camera_that_the_arm_lacks_is_refused_before_any_node_starts(lab, refusal, tmp_path):
    assert "Did you mean 'front'?" in refusal("sim", "--cameras", "frnt")
    assert "Did you mean 'wrist'?" in refusal("check", "--robot", "lab.yaml", "--cameras", "wrst")
    assert "has no camera 'front'. Give its topic" in refusal(
        "run", "policy.onnx", "--robot", "fr3"
    )
    assert "not a classifier" in refusal("run", "policy.onnx", "--success", "policy.onnx")
    (tmp_path / "lab.yaml").write_text(PROFILE.replace("/lab/front", "lab front"))
    assert "is no ROS name" in refusal("check", "--robot", "lab.yaml")
