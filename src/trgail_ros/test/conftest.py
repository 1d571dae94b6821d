import shutil

import pytest
import torch
from playwright.sync_api import sync_playwright

from arm_core.policy.export import export_graph
from arm_core.policy.policy_file import BetaChoice
from trgail_ros.cli.main import main

SMALL = "arms: 16\nclone_updates: 100\ncritic_warmup: 1\nminibatch: 400\n"


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """Options that make a run take seconds."""
    path = tmp_path_factory.mktemp("presets") / "small.yaml"
    path.write_text(SMALL)
    return ["--preset", path]


@pytest.fixture
def browser():
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_page(browser):
    """Opens a file in a real browser. The page must ask for no other."""
    page, requests = browser.new_page(), []
    page.on("request", lambda request: requests.append(request.url))

    def open_page(path):
        page.goto(path.as_uri())
        return page

    yield open_page
    assert len(requests) == 1


@pytest.fixture
def refusal(tmp_path, monkeypatch):
    """The error of a command, which must be one short line and change nothing on disk."""
    monkeypatch.chdir(tmp_path)

    def files():
        return {path: path.is_file() and path.read_bytes() for path in tmp_path.rglob("*")}

    def refusal(*arguments):
        before = files()
        with pytest.raises(SystemExit) as ending:
            main(list(map(str, arguments)))
        message = ending.value.code
        assert isinstance(message, str)
        assert "\n" not in message
        assert len(message) < 450
        assert files() == before
        return message

    return refusal


class Turning(torch.nn.Module):
    """Turns the first joint by 4 mrad × β in each period. The last counts the episode's steps."""

    def forward(self, obs, beta, state):
        return torch.cat([0.004 * beta, 0 * obs[:, :5], 1e-5 * state], dim=1), state + 1


@pytest.fixture
def write_policy():
    def write_policy(path, layout, task=None):
        path.write_bytes(
            export_graph(Turning(), 1, layout, task, BetaChoice(1, -2, 2, "given", ""))
        )
        return path

    return write_policy
