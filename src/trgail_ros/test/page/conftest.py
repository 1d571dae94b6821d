import os
import re
import select
import socket
import sys
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path

import pytest
from playwright.sync_api import expect

expect.set_options(timeout=20_000)

DESKTOP = {"width": 1280, "height": 720}
TABLET = {"width": 768, "height": 1024}
CONTROL_BOXES = """() => Object.fromEntries(
    [...document.querySelectorAll("button, input")]
        .filter((control) => control.offsetWidth)
        .map((control) => [control.id, control.getBoundingClientRect().toJSON()]))"""


class Screen:
    """A page whose controls must stay where they first were, and within the window."""

    def __init__(self, page, folder):
        self.page = page
        self._folder = folder
        self._boxes = None

    def __getitem__(self, name):
        return self.page.locator(f"#{name}")

    def says(self, text, name="status"):
        expect(self[name]).to_contain_text(text)

    def check(self, state):
        boxes = self.page.evaluate(CONTROL_BOXES)
        self._boxes = self._boxes or boxes
        assert boxes == self._boxes
        size = self.page.viewport_size
        assert max(box["right"] for box in boxes.values()) <= size["width"]
        assert max(box["bottom"] for box in boxes.values()) <= size["height"]
        self.page.screenshot(path=self._folder / f"{state}.jpg")

    def handle(self, part):
        expect(self["view"]).to_have_attribute(f"data-{part}", re.compile(","))
        return map(float, self["view"].get_attribute(f"data-{part}").split(","))

    def drag(self, part, across, down):
        """The button stays down."""
        x, y = self.handle(part)
        y += self["view"].bounding_box()["y"]
        self.page.mouse.move(x, y)
        self.page.mouse.down()
        self.page.mouse.move(x + across, y + down, steps=2)

    def seconds(self):
        return float(self["length"].inner_text().split()[0])

    def record_for(self, seconds):
        until = self.seconds() + seconds
        self.page.wait_for_function(
            "(until) => parseFloat(document.getElementById('length').textContent) >= until",
            arg=until,
        )


@pytest.fixture
def trgail_without_gl(start):
    """Neither of MuJoCo's backends finds a driver."""
    variables = os.environ | {"__EGL_VENDOR_LIBRARY_FILENAMES": "/none", "GALLIUM_DRIVER": "none"}
    return partial(start, Path(sys.executable).with_name("trgail"), env=variables)


@pytest.fixture
def address_of():
    def address_of(job):
        job.wait_for(r"Open http\S+\n")
        return re.search(r"Open (http\S+)", job.output)[1]

    return address_of


@pytest.fixture
def visit(browser, tmp_path):
    """The pages must raise no error, and ask nothing of another host."""
    faults = []

    def visit(address, on_tablet=False):
        page = browser.new_page(viewport=TABLET if on_tablet else DESKTOP, has_touch=on_tablet)
        origin = address.partition("#")[0]
        page.on("pageerror", faults.append)
        page.on("request", lambda asked: asked.url.startswith(origin) or faults.append(asked))
        page.goto(address)
        return Screen(page, tmp_path)

    yield visit
    assert not faults


class Cable:
    """Carries TCP to a port of this machine. Unplugged, it closes nothing and carries nothing."""

    def __init__(self, port):
        self.is_plugged = threading.Event()
        self.is_plugged.set()
        self._port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                near, _ = self._listener.accept()
                threading.Thread(target=self._carry, args=[near], daemon=True).start()

    def _carry(self, near):
        with near, suppress(OSError), socket.create_connection(("127.0.0.1", self._port)) as far:
            while True:
                for end in select.select([near, far], [], [])[0]:
                    data = end.recv(1 << 16)
                    self.is_plugged.wait()
                    if not data:
                        return
                    (far if end is near else near).sendall(data)

    def close(self):
        self.is_plugged.set()
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()


@pytest.fixture
def cable_to():
    cables = []

    def cable_to(address):
        """The cable, and the address that leads through it."""
        port = re.search(r":(\d+)/", address)[1]
        cables.append(Cable(int(port)))
        return cables[-1], address.replace(f":{port}/", f":{cables[-1].port}/")

    yield cable_to
    for cable in cables:
        cable.close()
