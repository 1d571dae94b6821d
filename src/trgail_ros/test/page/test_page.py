"""The page in a real browser. Each state leaves a screenshot in the test's folder."""

import http.server
import re
import threading

import numpy as np
import pytest
from playwright.sync_api import expect

from arm_core import load_episodes, load_policy
from arm_sim_bridge.setups.task_loading import load_task

expect.set_options(timeout=20_000)


@pytest.fixture
def visit(browser):
    errors = []

    def visit(job):
        job.wait_for(r"Open http\S+\n")
        page = browser.new_page(viewport={"width": 1100, "height": 680})
        page.on("pageerror", errors.append)
        page.goto(re.search(r"Open (http\S+)", job.output)[1])
        return page

    yield visit
    assert not errors


def grab(page):
    expect(page.locator("#status")).to_contain_text(re.compile("Ready|Recording"))
    page.wait_for_timeout(200)
    x, y = map(float, page.locator("#view").get_attribute("data-ring").split(","))
    page.mouse.move(x, y)
    page.mouse.down()
    return x, y


def hand_of(episode):
    return episode.layout.split(episode.observations)["hand"]


def test_drive_record_discard_keep_and_train(trgail, visit, small, tmp_path):
    job = trgail("teleop", "--task", "franka_can", "--out", "my bag", "--speed", 1)
    page = visit(job)
    expect(page.locator("#status")).to_contain_text("Ready")
    page.screenshot(path=tmp_path / "ready.png")

    x, y = grab(page)
    page.mouse.move(x - 60, y + 30, steps=5)
    expect(page.locator("#status")).to_have_text("Recording.")
    page.mouse.up()
    page.click("#discard")
    job.wait_for("Take 1: discarded")

    expect(page.locator("#start")).to_be_enabled()
    x, y = grab(page)
    page.keyboard.down("Shift")
    page.mouse.move(x, y + 120, steps=10)
    page.keyboard.up("Shift")
    expect(page.locator("#length")).to_contain_text(re.compile(r"^[1-9]"))
    page.screenshot(path=tmp_path / "recording.png")
    page.mouse.up()
    page.keyboard.press("Space")
    expect(page.locator("#gripper")).to_contain_text("Open")
    page.wait_for_timeout(1000)
    page.click("#keep-success")

    expect(page.locator("#start")).to_be_enabled()
    page.keyboard.down("e")
    expect(page.locator("#length")).to_contain_text(re.compile(r"^(0.[5-9]|[1-9])"))
    page.keyboard.up("e")
    page.click("#keep-failure")
    expect(page.locator("#takes tr")).to_have_count(2)
    expect(page.locator("#takes tr").first).to_contain_text(
        re.compile(r"take 2.*success[01]\.\d{3}")
    )
    page.screenshot(path=tmp_path / "kept.png")
    job.press_ctrl_c()
    expect(page.locator("#status")).to_have_text("The job has ended.")
    assert job.wait() == 130
    assert "Traceback" not in job.output

    lowered, raised = load_episodes(tmp_path / "my bag")
    assert (lowered.outcome, raised.outcome, lowered.task) == (True, False, "franka_can")
    assert hand_of(lowered)[-1, 2] < 0.35 < 0.52 < hand_of(raised)[-1, 2]
    assert np.ptp(hand_of(lowered)[-5:], axis=0).max() < 0.005  # it stopped when it was let go
    assert lowered.actions[[0, -1], 7].tolist() == [0, 1]

    options = ["--task", "franka_can", "--demos", "my bag", *small, "--steps", 60_000, "--page"]
    training = trgail("train", *options, "--out", "run")
    page = visit(training)
    expect(page.locator("#progress")).to_contain_text(re.compile(r"\d,\d+ steps "))
    page.screenshot(path=tmp_path / "training.png")
    training.press_ctrl_c()
    training.wait()
    assert load_policy(tmp_path / "run").task == "franka_can"


def test_the_page_arms_a_policy_and_sets_beta_and_no_other_site_can(
    trgail, visit, browser, tmp_path, write_policy
):
    task = load_task("franka_push")
    policy = write_policy(tmp_path / "policy.onnx", task.layout, task.name)
    page = visit(trgail("run", policy, "--robot", "standin", "--page"))
    expect(page.locator("#arm")).to_be_enabled()
    page.screenshot(path=tmp_path / "disarmed.png")
    address, key = page.url.split("#")

    site = http.server.ThreadingHTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler)
    threading.Thread(target=site.serve_forever, daemon=True).start()
    other = browser.new_page()
    connects = """(url) => new Promise((done) => {
        const socket = new WebSocket(url);
        socket.onopen = () => done(true);
        socket.onerror = () => done(false);
    })"""
    other.goto(f"http://127.0.0.1:{site.server_port}")
    assert not other.evaluate(connects, address.replace("http", "ws") + key)
    site.shutdown()
    other.goto(address)
    expect(other.locator("#status")).to_contain_text("Open the whole address")
    assert other.evaluate(connects, address.replace("http", "ws") + key)

    page.click("#arm")
    expect(page.locator("#guard-mode")).to_have_text("running")
    page.locator("#beta").fill("-1.5")
    expect(page.locator("#beta-value")).to_have_text("-1.5, of -2.0 to 2.0")
    page.screenshot(path=tmp_path / "running.png")
    page.keyboard.press("Escape")
    expect(page.locator("#guard-reason")).to_contain_text("a stop was asked for")
