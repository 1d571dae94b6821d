import shutil

import pytest
from playwright.sync_api import sync_playwright

from arm_core.policy.onnx_graph import PolicyGraph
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
def no_animation(monkeypatch):
    """Without a GPU, drawing a report's animation takes longer than a small run trains."""
    monkeypatch.setenv("MUJOCO_GL", "disable")


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """What a command prints. It runs in this process, which has already imported torch."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        main(list(map(str, arguments)))
        return capsys.readouterr().out

    return run


@pytest.fixture
def browser(gl_library):
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@pytest.fixture
def open_page(browser):
    """Opens a file in a real browser. The page must ask for no other."""
    page = browser.new_page()
    requests = []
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


@pytest.fixture
def write_policy():
    """The policy turns the first joint by 4 mrad × β in each period. The last counts its steps."""

    def write_policy(path, layout, task=None):
        graph = PolicyGraph(layout, state_dim=1)
        action = graph.join([graph.beta * 0.004, graph.obs.columns(0, 5) * 0, graph.state * 1e-5])
        beta = BetaChoice(1, -2, 2, "given", "")
        path.write_bytes(graph.to_file(action, graph.state + 1, task, beta))
        return path

    return write_policy
