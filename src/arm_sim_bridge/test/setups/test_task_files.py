import importlib.util
import sys

import pytest

from arm_core.support.errors import InputError
from arm_sim_bridge.setups.task_files import load_task_file

TASK = """\
from arm_sim_bridge.tasks.task import Task
class Wipe(Task):
    poses = ("hand", "cloth")
"""
STRAY = "raise SystemExit('a stray file was run')"


def write_task(folder, imports="", body="", files=None):
    """`body` goes at the end of the class. `files` go beside the task."""
    files = {"task.py": f"{imports}\n{TASK}    {body}\n", **(files or {})}
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder / "task.py"


@pytest.mark.parametrize(
    ("imports", "horizon"),
    [
        ("import sizes", "sizes.STEPS"),
        ("from sizes import *", "STEPS"),
        ("from .sizes import STEPS", "STEPS"),
        ("from . import sizes", "sizes.STEPS"),
        ("import parts.box", "parts.box.STEPS"),
        ("import parts.box as box", "box.STEPS"),
        ("from parts import lid", "lid.STEPS"),
        ("from loose.cup import STEPS", "STEPS"),
        ("def steps():\n    import sizes\n    return sizes.STEPS", "steps()"),
    ],
)
def test_a_module_beside_the_task_is_imported_and_its_edits_count(tmp_path, imports, horizon):
    files = {
        "sizes.py": "STEPS = 7",
        "parts/__init__.py": "",
        "parts/box.py": "from sizes import STEPS",
        "parts/lid.py": "from .box import STEPS",
        "loose/cup.py": "from ..sizes import STEPS",
    }
    path = write_task(tmp_path, imports, f"horizon = {horizon}", files)
    before = load_task_file(path)
    (tmp_path / "sizes.py").write_text("STEPS = 8")
    after = load_task_file(path)
    assert (before.horizon, after.horizon) == (7, 8)
    assert before.digest != after.digest


def test_a_module_that_a_method_imports_later_counts_too(tmp_path):
    method = "def success(self, fields):\n        import judge\n        return judge.VERDICT"
    first = load_task_file(write_task(tmp_path / "a", "", method, {"judge.py": "VERDICT = True"}))
    second = load_task_file(write_task(tmp_path / "b", "", method, {"judge.py": "VERDICT = False"}))
    assert (first.success({}), second.success({})) == (True, False)
    assert first.digest != second.digest


def test_like_named_modules_stay_apart_when_python_was_started_beside_one(tmp_path, monkeypatch):
    def write(name, steps):
        files = {"sizes.py": f"STEPS = {steps}"}
        return write_task(tmp_path / name, "import sizes", "horizon = sizes.STEPS", files)

    paths = [write("a", 7), write("b", 8)]
    monkeypatch.syspath_prepend(tmp_path / "a")
    assert [load_task_file(path).horizon for path in paths] == [7, 8]
    assert "sizes" not in sys.modules


def test_stray_files_shadow_no_library_and_are_not_found_later(tmp_path):
    imports = "import colorsys, numpy, pytest, arm_core, sizes"
    files = dict.fromkeys(["colorsys.py", "numpy.py", "pytest.py", "arm_core.py"], STRAY)
    files |= {"optional_plugin.py": STRAY, "sizes.py": "import colorsys"}
    crowded = load_task_file(write_task(tmp_path / "a", imports, files=files))
    clean = load_task_file(
        write_task(tmp_path / "b", imports, files={"sizes.py": files["sizes.py"]})
    )
    assert crowded.digest == clean.digest
    assert importlib.util.find_spec("optional_plugin") is None
    assert importlib.util.find_spec("sizes") is None
    assert not list(tmp_path.rglob("__pycache__"))


def test_a_link_to_a_task_gets_the_modules_beside_the_real_file(tmp_path):
    files = {"sizes.py": "STEPS = 7"}
    real = write_task(tmp_path / "real", "import sizes", "horizon = sizes.STEPS", files)
    (tmp_path / "sizes.py").write_text(STRAY)
    (tmp_path / "link.py").symlink_to(real)
    assert load_task_file(tmp_path / "link.py").horizon == 7


def test_a_base_class_may_come_from_a_module(tmp_path):
    (tmp_path / "common.py").write_text(TASK)
    (tmp_path / "long.py").write_text("from common import Wipe\nclass Long(Wipe): horizon = 9")
    task = load_task_file(tmp_path / "long.py")
    assert (task.poses, task.horizon) == (("hand", "cloth"), 9)


@pytest.mark.parametrize(
    ("module", "expected"),
    [
        ("\n1 / 0", r"sizes.py, line 2: ZeroDivisionError"),
        ("\n\nx = = 1", r"sizes.py, line 3: SyntaxError"),
        ("import absent", r"sizes.py, line 1: .*No module named 'absent'"),
        ("from .absent import x", r"sizes.py, line 1: .*No module named 'absent'"),
    ],
)
def test_a_mistake_in_a_module_is_named_with_its_line(tmp_path, module, expected):
    with pytest.raises(InputError, match=expected):
        load_task_file(write_task(tmp_path, "import sizes", files={"sizes.py": module}))
