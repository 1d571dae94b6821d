"""Find ROS packages and the files in them, with or without a sourced ROS."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from urllib.parse import unquote
from xml.etree import ElementTree

# How far above the file other packages are sought, which reaches a workspace's `src` folder.
NEIGHBOURHOOD = 5
MANIFESTS = ("package.xml", "*/package.xml", "*/*/package.xml")


class Packages:
    """Those that `description` may name. `folders` are packages, or hold some."""

    def __init__(self, description: Path, folders: Sequence[Path]) -> None:
        self._above = list(description.resolve().parents)
        self._folders = [folder.resolve() for folder in folders]
        self._found: dict[str, Path | None] = {}

    def find(self, name: str) -> Path | None:
        if name not in self._found:
            self._found[name] = next(self._candidates(name), None)
        return self._found[name]

    def find_file(self, address: str) -> Path | None:
        """For `package://name/path`, `file://path` or a plain path."""
        scheme, _, path = address.strip().replace("\\", "/").rpartition("://")
        places = []
        # An expanded xacro has paths into the `share` folder of the host that made it.
        if scheme in ("package", "model") or ("/share/" in path and not Path(path).exists()):
            name, _, inside = path.rpartition("/share/")[2].partition("/")
            package = self.find(name)
            places += [package / inside.lstrip("/")] if package else []
            # A download may have renamed the package's folder.
            places += [folder / inside for folder in self._above[:NEIGHBOURHOOD]]
        for spelling in (path, unquote(path)):
            places += [folder / spelling for folder in self._above[:NEIGHBOURHOOD]]
        return next(filter(os.path.isfile, places), None)

    def _candidates(self, name: str) -> Iterator[Path]:
        """The given folders come first, then the file's own package, ROS's, and those nearby."""
        for folder in self._folders:
            yield from _packages_in(folder, name)
        yield from (folder for folder in self._above if _package_name(folder) == name)
        for variable, inside in (("AMENT_PREFIX_PATH", "share"), ("ROS_PACKAGE_PATH", "")):
            for prefix in filter(None, os.environ.get(variable, "").split(os.pathsep)):
                yield from _packages_in(Path(prefix, inside), name)
        for folder in self._above[:-1][:NEIGHBOURHOOD]:
            yield from _packages_in(folder, name)


def _packages_in(folder: Path, name: str) -> Iterator[Path]:
    for pattern in MANIFESTS:
        for manifest in sorted(folder.glob(pattern)):
            if _package_name(manifest.parent) == name:
                yield manifest.parent
    yield from (place for place in (folder / name, folder) if place.name == name and place.is_dir())


def _package_name(folder: Path) -> str | None:
    try:
        return ElementTree.parse(folder / "package.xml").findtext("name", "").strip()
    except (OSError, ElementTree.ParseError):
        return None
