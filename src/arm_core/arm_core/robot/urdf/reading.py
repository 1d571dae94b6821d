"""Read a URDF or a xacro into links and joints."""

import io
import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from xml.dom import expatbuilder, minidom
from xml.parsers.expat import ExpatError

import xacro
import yourdfpy
from xacro import substitution_args

from arm_core.robot.urdf.packages import Packages
from arm_core.support.errors import InputError, printable

MAX_URDF_BYTES = 20_000_000
USED_ELEMENTS = ("link", "joint", "material")

logging.getLogger("yourdfpy").setLevel(logging.CRITICAL)


def read_urdf(path: Path, arguments: Mapping[str, str], packages: Packages) -> yourdfpy.Robot:
    """`arguments` are a xacro's."""
    document = _read_xml(path)
    tags = (element.tagName for element in document.getElementsByTagName("*"))
    if path.suffix.lower() == ".xacro" or any(tag.startswith("xacro:") for tag in tags):
        _expand_macros(document, path, arguments, packages)
    elif arguments:
        raise InputError("is no xacro, so it takes no arguments. Leave out --args.")

    robot = document.documentElement
    assert robot
    if robot.tagName != "robot":
        raise InputError(f"holds <{robot.tagName}>, not <robot>. Give the arm's URDF or xacro.")
    # Other programs' elements, such as Gazebo's, are often faulty and are not needed.
    for node in list(robot.childNodes):
        if node.nodeName not in USED_ELEMENTS:
            robot.removeChild(node)
    robot.setAttribute("name", robot.getAttribute("name"))
    try:
        content = io.BytesIO(robot.toxml().encode())
        return yourdfpy.URDF.load(content, build_scene_graph=False, load_meshes=False).robot
    except (AttributeError, IndexError, KeyError, TypeError, ValueError) as error:
        cause = f"a link or a joint is incomplete or has a bad number ({printable(str(error))})"
        raise InputError(f"{cause}. ROS's check_urdf names it.") from error


def _read_xml(path: Path) -> minidom.Document:
    if not path.is_file():
        raise InputError("is not a file. Give the arm's URDF or xacro.")
    if path.stat().st_size > MAX_URDF_BYTES:
        raise InputError("is larger than 20 MB, so not a URDF. Check the path.")
    try:
        # As ROS does, this accepts empty lines at the top, and prefixes that are not declared.
        return expatbuilder.parseString(path.read_bytes().lstrip(), namespaces=False)
    except (ExpatError, LookupError, ValueError) as error:
        raise InputError(f"is not valid XML ({error}). Give the arm's URDF or xacro.") from error


def _expand_macros(
    document: minidom.Document, path: Path, arguments: Mapping[str, str], packages: Packages
) -> None:
    xacro.init_stacks(str(path.absolute()))
    mappings = _Arguments(arguments)
    try:
        with _finding_packages_in(packages):
            xacro.process_doc(document, mappings=mappings)
    except Exception as error:  # A xacro's expressions are Python.
        raise InputError(_explain(error)) from error
    for name in sorted(arguments.keys() - mappings.used):
        raise InputError(f"does not use the argument '{name}'. Check its spelling in --args.")


class _Arguments(dict[str, str]):
    """Notes which ones xacro asks for, since it ignores a misspelt one."""

    def __init__(self, given: Mapping[str, str]) -> None:
        super().__init__(given)
        self.used: set[str] = set()

    def __contains__(self, name: object) -> bool:
        self.used.add(str(name))
        return super().__contains__(name)

    def __getitem__(self, name: str) -> str:
        self.used.add(name)
        return super().__getitem__(name)


@contextmanager
def _finding_packages_in(packages: Packages) -> Iterator[None]:
    """xacro's own `$(find)` needs a sourced ROS, and it has no option for another."""

    def find(name: str) -> str:
        folder = packages.find(name)
        if folder is None:
            raise InputError(f"needs the package '{name}'. Give its folder with --packages.")
        return str(folder)

    original = substitution_args._eval_find
    substitution_args._eval_find = substitution_args._eval_dict["find"] = find
    try:
        yield
    finally:
        substitution_args._eval_find = substitution_args._eval_dict["find"] = original


def _explain(error: Exception) -> str:
    cause = error
    while getattr(cause, "exc", None):
        cause = cause.exc  # type: ignore[attr-defined]
    if isinstance(cause, InputError):
        return str(cause)
    if isinstance(cause, substitution_args.ArgException):
        return f"needs the argument '{cause}'. Give it as --args {cause}:=VALUE."
    problem = printable(" ".join(str(error).split()))[:400]
    return f"xacro cannot expand it ({problem}). Correct that, or give its --args."
