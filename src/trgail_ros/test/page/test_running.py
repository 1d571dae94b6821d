"""Running and training in a real browser. Each state leaves a screenshot in the test's folder."""

import http.server
import re
import socket
import threading

import pytest
from playwright.sync_api import expect

from arm_core.runs.checkpoints import load_checkpoint
from arm_sim_bridge.setups.task_loading import load_task
from trgail_ros.jobs.node_specs import NodeSpec
from trgail_ros.jobs.supervisor import NodeError, supervise

CONNECTS = """(url) => new Promise((done) => {
    const socket = new WebSocket(url);
    socket.onopen = () => done(true);
    socket.onerror = () => done(false);
})"""


def arm(screen):
    screen["arm"].click()
    expect(screen["guard-mode"]).to_have_text("running")


def test_an_arm_stops_with_the_page_that_armed_it(
    trgail, address_of, visit, cable_to, browser, tmp_path, write_policy
):
    task = load_task("franka_push")
    policy = write_policy(tmp_path / "policy.onnx", task.layout, task.name)
    job = trgail("run", policy, "--robot", "standin", "--page", "--episodes", 3)
    cable, address = cable_to(address_of(job))
    screen = visit(address)
    screen.says("Starting")
    screen.check("starting")
    only_its_own_page_connects(browser, address)
    screen.says("arm the guard")
    screen.check("disarmed")

    arm(screen)
    screen["beta"].fill("-1.5")
    expect(screen["beta-value"]).to_have_text("-1.5, of -2.0 to 2.0")
    screen.says("The policy is running")
    screen.check("running")
    screen.page.keyboard.press("Escape")
    screen.says("a stop was asked for", "guard-reason")
    screen.says("0 succeeded, 0 failed, 1 stopped", "tally")

    watcher = visit(address_of(job), on_tablet=True)
    arm(screen)
    cable.is_plugged.clear()
    watcher.says("the page that armed it was lost", "guard-reason")
    watcher.check("stopped on a tablet")
    screen.says("The link to the job is lost")
    screen.says("not heard", "guard-mode")
    screen.says("Not live", "veil")
    screen["stop"].click()
    screen.says("Your Stop has not arrived")
    screen.check("lost")
    cable.is_plugged.set()
    screen.says("arm the guard")

    screen.says("2 stopped", "tally")
    arm(watcher)
    watcher.page.close()
    expect(screen["status"]).to_have_text("The job has finished.")
    screen.says("3 stopped", "tally")
    screen.check("finished")
    assert job.wait() == 0


def only_its_own_page_connects(browser, address):
    origin, key = address.split("#")
    sockets = [f"{origin.replace('http', 'ws')}{key}{path}" for path in ("", "/view")]
    site = http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler)
    threading.Thread(target=site.serve_forever, args=[0.01], daemon=True).start()
    other = browser.new_page()
    other.goto(f"http://127.0.0.1:{site.server_port}")
    assert not any(other.evaluate(CONNECTS, url) for url in sockets)
    site.shutdown()
    other.goto(origin)
    assert all(other.evaluate(CONNECTS, url) for url in sockets)
    assert not any(other.evaluate(CONNECTS, url.replace(key, "")) for url in sockets)
    expect(other.locator("#status")).to_contain_text("Open the whole address")
    other.close()


def test_nothing_starts_on_a_busy_port(refusal, tmp_path, write_policy):
    task = load_task("franka_push")
    policy = write_policy(tmp_path / "policy.onnx", task.layout, task.name)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        for command in (["run", policy, "--page"], ["train", "--page"], ["teleop"]):
            assert "Cannot listen" in refusal(*command, "--port", port)

        # The port can also be taken after it was checked.
        page = NodeSpec("trgail_ros", "page", "/sim/busy", {"port": port})
        never_started = NodeSpec("no_such_package", "policy", "/sim/busy", {}, ends_job=True)
        with pytest.raises(NodeError, match="Cannot listen"):
            supervise([never_started, page])


def test_each_press_is_acknowledged_and_a_late_one_is_learned(
    trgail_without_gl, address_of, visit, open_page, tmp_path
):
    (tmp_path / "quick.yaml").write_text("clone_updates: 100\nreplay: {batch: 32, warmup: 1}\n")
    options = ["--task", "franka_push", "--demo-count", 2, "--preset", "quick.yaml"]
    options += ["--robot", "standin", "--out", "run"]
    job = trgail_without_gl("train", "--press", "--page", *options)
    screen = visit(address_of(job), on_tablet=True)
    screen.says("Starting")
    screen.check("cloning")
    expect(screen["arm"]).to_be_enabled(timeout=60_000)
    arm(screen)
    screen.says("1 failed", "tally")
    screen.page.keyboard.press("Space")
    screen.says("Press 1 counted: episode 1 is a success", "press-note")
    screen.says("1 succeeded, 0 failed", "tally")
    screen.says("Episode 2 is running", "episode")
    screen["stop"].focus()
    screen.page.keyboard.press("Space")
    screen.says("1 succeeded, 0 failed, 1 stopped", "tally")
    screen.says("Press 1 ", "press-note")
    screen["press"].click()
    screen.says("Press 2 did not count", "press-note")
    expect(screen["dots"]).to_have_attribute("d", re.compile(",10L"))  # at 100%
    screen.check("pressed")
    job.press_ctrl_c()
    job.wait()

    late = load_checkpoint(tmp_path / "run/checkpoint.pt")["learner"]["_extra_state"][0]
    assert late["success"].tolist() == [0] * 99 + [1]
    assert late["ends_achieved"].all()
    report = open_page(tmp_path / "run/report.html")
    assert "apt install" in report.inner_text("#no-animation")
    assert report.inner_text("#arms").startswith("one")
    assert "arms" not in report.locator("th").all_inner_texts()
    whole, on_the_arm, _ = map(int, re.findall(r"(\d+) s", report.inner_text("#seconds")))
    assert whole >= on_the_arm >= 6


def test_the_curve_begins_with_the_first_iteration(trgail, address_of, visit, small, tmp_path):
    job = trgail("train", *small, "--steps", 1_000_000, "--page")
    screen = visit(address_of(job))
    expect(screen["exploring"]).to_have_attribute("d", re.compile("M"), timeout=60_000)
    expect(screen["dots"]).to_have_attribute("d", re.compile("M30,"))
    screen.says("Training")
    screen.says(re.compile(r"\d of at most 1,000,000 steps\. Success is at \d+%"), "progress")
    expect(screen["veil"]).to_be_hidden()
    screen.page.screenshot(path=tmp_path / "training.jpg")
