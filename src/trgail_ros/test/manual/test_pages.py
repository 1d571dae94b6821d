"""The manual's links resolve, and its reference leaves nothing out."""

import re
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from arm_core.rollouts.variation import Variation
from synergy_bc_ros.cloning.clone_settings import CameraCloneSettings, CloneSettings
from trgail_ros.algorithms.hyperparameters import ReplaySettings, Settings
from trgail_ros.algorithms.sight_settings import SightSettings
from trgail_ros.cli.main import COMMANDS, main

ROOT = Path(__file__).parents[4]
DOCS = ROOT / "docs"
PAGES = sorted([*ROOT.glob("*.md"), *DOCS.rglob("*.md"), *ROOT.glob("examples/*/*.md")])


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.DOTALL | re.MULTILINE)


def anchors(page):
    """As GitHub makes them from the headings."""
    headings = re.findall(r"^#+ (.+)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def relative_links(page):
    """Each as the file that it leads to, and its anchor."""
    for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield (page.parent / path if path else page).resolve(), anchor


def test_every_relative_link_and_anchor_resolves():
    broken = [
        f"{page.relative_to(ROOT)}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in relative_links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_index_lists_every_page():
    index = DOCS / "README.md"
    listed = {target for target, _ in relative_links(index)}
    assert not {page.resolve() for page in DOCS.rglob("*.md") if page != index} - listed


def test_every_page_that_the_source_names_exists():
    patterns = ("src/**/*.py", "benchmarks/*.py", "config/**/*.yaml", "examples/*.*")
    texts = (path.read_text() for pattern in patterns for path in ROOT.glob(pattern))
    named = {name for text in texts for name in re.findall(r"docs/[\w/-]+\.md", text)}
    assert named
    assert not {name for name in named if not (ROOT / name).is_file()}


@pytest.mark.parametrize("command", [command.__name__.lower() for command in COMMANDS])
def test_every_option_is_in_the_reference(command, capsys):
    with pytest.raises(SystemExit):
        main([command, "--help"])
    options = set(re.findall(r"--[a-z][a-z-]*", capsys.readouterr().out)) - {"--help"}
    assert options
    missing = options - set(re.findall(r"--[a-z][a-z-]*", prose(DOCS / "reference/commands.md")))
    assert not missing


@pytest.mark.parametrize(
    ("settings", "pages"),
    [
        (Settings, ["reference/settings.md"]),
        (ReplaySettings, ["reference/settings.md"]),
        (CloneSettings, ["reference/settings.md"]),
        (CameraCloneSettings, ["reference/settings.md", "how-to/learn-from-cameras.md"]),
        (SightSettings, ["how-to/simulated-cameras.md"]),
        (Variation, ["how-to/variation.md", "how-to/simulated-cameras.md"]),
    ],
)
def test_every_setting_is_explained(settings, pages):
    text = "".join(prose(DOCS / page) for page in pages)
    keys = TypeAdapter(settings).json_schema()["properties"]
    missing = set(keys) - set(re.findall(r"`(\w+)`", text))
    assert not missing
