"""A scripted user of the page, with mouse and keys alone, and the frame rate of the view.

The script reads the scene from the topics, where a person would look at the view.
"""

import argparse
import json
import math
import re
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path

import numpy as np
from measuring import TRGAIL, print_header, print_row
from playwright.sync_api import expect, sync_playwright
from ros_probe import Probe
from std_msgs.msg import Bool, String

from arm_core import load_episodes
from arm_core.robot import rotations
from arm_sim_bridge.ros.sensors import Sensors
from arm_sim_bridge.setups.task_loading import load_task

LOOK_SECONDS = 0.03  # between two looks at the scene
CHECK_SECONDS = 0.5
MOST_PIXELS = 40  # that the mouse moves after one look
NEAR_ENOUGH = 0.02  # rad, about each axis
SCREENSHOT_HEIGHT = 0.07  # m, of the object
TAP_WITHIN = 0.12  # rad, nearer than which a key is tapped and not held

# As in the page's hand.js.
WHEEL_LIFT = 0.0004  # m
LOWEST = 0.015  # m
TURN_KEYS = (("l", "j"), ("i", "k"), ("u", "o"))  # about the viewer's axes, each way
HANDLE_ON_SHOW = """() => {
    const { ring, camera } = document.getElementById("view").dataset;
    return ring && { ring, camera };
}"""

expect.set_options(timeout=60_000)


class Watcher:
    """What the job's topics last said."""

    def __init__(self, probe):
        self.teleop = {}
        self.success = False
        probe.node.create_subscription(String, "teleop/state", self.on_teleop, 1)
        probe.node.create_subscription(Bool, "task/success", self.on_success, 1)

    def on_teleop(self, message):
        self.teleop = json.loads(message.data)

    def on_success(self, message):
        self.success = message.data


class ScriptedUser:
    """For one take. It drags the ring, lifts with the wheel, and turns and grips with keys."""

    def __init__(self, page, hand):
        self.page = page
        self.held = set()
        self.is_closed = False
        self.pressed_at = -math.inf
        self.grab(hand)

    def grab(self, hand):
        page = self.page
        view = page.locator("#view")
        shown = page.wait_for_function(HANDLE_ON_SHOW).json_value()
        camera = json.loads(shown["camera"])
        cos = math.cos(camera["azimuth"])
        sin = math.sin(camera["azimuth"])
        self.viewer_axes = np.array([(cos, sin, 0), (-sin, cos, 0), (0, 0, 1)])
        nearer, right, _ = self.viewer_axes
        self.to_pixels = camera["scale"] * np.array([right, nearer * math.sin(camera["elevation"])])
        self.handle = hand.astype(float)
        self.pointer = np.array(shown["ring"].split(","), float).round()
        self.pointer[1] += view.bounding_box()["y"]
        page.mouse.move(*self.pointer)
        page.mouse.down()
        self.checked_at = time.monotonic()

    def has_lost_handle(self):
        """The page lets go of it when the view stalls, as it can on a busy machine."""
        if time.monotonic() - self.checked_at < CHECK_SECONDS:
            return False
        self.checked_at = time.monotonic()
        return "held" not in (self.page.locator("#view").get_attribute("class") or "")

    def move_to(self, place):
        pixels = self.to_pixels @ (place - self.handle)
        pixels = (pixels * MOST_PIXELS / max(np.abs(pixels).max(), MOST_PIXELS)).round()
        if pixels.any():
            self.pointer += pixels
            self.handle += np.linalg.pinv(self.to_pixels) @ pixels
            self.page.mouse.move(*self.pointer)
        notches = round((self.handle[2] - max(place[2], LOWEST + WHEEL_LIFT)) / WHEEL_LIFT)
        if abs(notches) > 2:
            self.handle[2] -= notches * WHEEL_LIFT
            self.page.mouse.wheel(0, notches)

    def turn_by(self, turn):
        """A key is slow at first, so letting go of it again and again makes a fine turn."""
        wanted = set()
        angles = self.viewer_axes @ turn
        for angle, keys in zip(angles, TURN_KEYS, strict=True):
            key = keys[int(angle < 0)]
            is_needed = abs(angle) > max(NEAR_ENOUGH, 0.4 * np.abs(angles).max())
            if is_needed and (abs(angle) > TAP_WITHIN or key not in self.held):
                wanted.add(key)
        for key in self.held - wanted:
            self.page.keyboard.up(key)
        for key in wanted - self.held:
            self.page.keyboard.down(key)
        self.held = wanted

    def grip(self, closes, is_shown_closed):
        """The page ignores Space while its view stalls, so a press that did nothing is repeated."""
        if time.monotonic() - self.pressed_at > CHECK_SECONDS:
            self.is_closed = is_shown_closed
        if closes != self.is_closed:
            self.page.keyboard.press("Space")
            self.is_closed = closes
            self.pressed_at = time.monotonic()

    def let_go(self):
        self.turn_by(np.zeros(3))
        self.page.mouse.up()


@contextmanager
def teleop_page(browser, probe, bag, *options):
    command = [TRGAIL, "teleop", "--out", bag, "--namespace", probe.name, *options]
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True) as job:
        page = browser.new_page(viewport={"width": 1280, "height": 720})
        try:
            page.goto(next(line.split()[1] for line in job.stderr if line.startswith("Open ")))
            yield page
        finally:
            page.close()
            job.send_signal(signal.SIGINT)
            job.communicate()


def record_take(page, probe, watcher, task, sensors, screenshot):
    expect(page.locator("#status")).to_contain_text("Ready")
    probe.spin(0.5)

    def look():
        probe.spin(LOOK_SECONDS)
        while sensors.problems(time.monotonic()):
            probe.spin(LOOK_SECONDS)
        return task.layout.split(sensors.observation().astype(float))

    user = ScriptedUser(page, look()["hand"][:3])
    while not watcher.success and watcher.teleop["steps"] < task.horizon:
        if user.has_lost_handle():
            user.let_go()
            user.grab(look()["hand"][:3])
        fields = look()
        aim, gripper = task.script(fields)
        user.move_to(aim[:3])
        if len(aim) > 3:
            user.turn_by(rotations.turn_between(fields["hand"][3:], aim[3:]))
        user.grip(bool(gripper), bool(watcher.teleop["gripper"]))
        if screenshot and user.is_closed and fields["object"][2] > SCREENSHOT_HEIGHT:
            page.screenshot(path=screenshot)
            screenshot = None
    user.let_go()
    page.click("#keep-success" if watcher.success else "#keep-failure")
    expect(page.locator("#start")).to_be_enabled()


def complete(browser, probe, watcher, name, args):
    task = load_task(name)
    sensors = Sensors(probe.node, task.interface, guarded=False)
    screenshot = args.screenshot if name == args.tasks[0] else None
    with tempfile.TemporaryDirectory() as folder:
        options = ["--task", name, "--speed", args.speed, "--seed", args.seed]
        with teleop_page(browser, probe, Path(folder, "bag"), *options) as page:
            for _ in range(args.takes):
                record_take(page, probe, watcher, task, sensors, screenshot)
        takes = load_episodes(Path(folder, "bag"))
    in_time = [take for take in takes if take.success[: task.horizon].any()]
    seconds = [(take.success.argmax() + 1) / task.rate for take in in_time]
    spread = f"{min(seconds):.1f} to {max(seconds):.1f}" if seconds else ""
    print_row(name, f"{len(in_time)} of {len(takes)}", spread, f"{task.horizon / task.rate:g}")


def frame_rate(browser, probe, watcher, args):
    """The stand-in is driven through the guard in real time, round and round."""
    options = ["--task", "franka_can", "--robot", "standin"]
    if args.arm:
        options += ["--arm", args.arm]
    with (
        tempfile.TemporaryDirectory() as folder,
        teleop_page(browser, probe, Path(folder, "bag"), *options) as page,
    ):
        page.click("#arm", timeout=60_000)
        expect(page.locator("#view")).to_have_attribute("data-ring", re.compile(","))

        def counts():
            pictures = int(page.locator("#view").get_attribute("data-pictures"))
            return np.array([time.monotonic(), pictures])

        first = counts()
        for key in cycle("wasd"):
            page.keyboard.down(key)
            time.sleep(0.5)
            page.keyboard.up(key)
            if time.monotonic() - first[0] > args.seconds:
                break
        seconds, pictures = counts() - first
        probe.spin(0.3)
        state = watcher.teleop
    missed = f"{state['missed_periods']} of {state['periods']}"
    print_row(Path(args.arm or "fr3").stem, f"{pictures / seconds:.1f}", missed, state["phase"])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", nargs="*", default=["franka_can", "franka_upright"])
    parser.add_argument("--takes", type=int, default=5)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--speed", type=float, default=0.5, help="of the simulator, as teleop's")
    parser.add_argument("--seconds", type=float, default=30, help="for the frame rate. 0 skips it")
    parser.add_argument("--arm", help="for the frame rate, such as a profile with meshes")
    parser.add_argument("--screenshot", type=Path, help="of the first task, as it is lifted")
    args = parser.parse_args()
    probe = Probe()
    watcher = Watcher(probe)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        if args.seconds:
            print_header("", "frames a second", "control periods missed", "at the end")
            frame_rate(browser, probe, watcher, args)
        if args.tasks:
            print_header("", "achieved in time", "s taken", "s that a policy gets")
        for name in args.tasks:
            complete(browser, probe, watcher, name, args)


if __name__ == "__main__":
    main()
