import shutil

import pytest
from playwright.sync_api import sync_playwright

from trgail_ros.cli import main

SMALL = "arms: 16\nclone_updates: 100\ncritic_warmup: 1\nminibatch: 400\n"


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """Options that make a run take seconds."""
    path = tmp_path_factory.mktemp("presets") / "small.yaml"
    path.write_text(SMALL)
    return ["--preset", path]


@pytest.fixture
def open_page():
    """Opens a file in a real browser. The page must ask for no other."""
    if not shutil.which("chromium"):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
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
