"""Run a task's file so that it can import the modules beside it.

Its folder is not put on `sys.path`. There a stray `random.py` would shadow a library, any library's
optional import could run a stray file, and two tasks would share one `helpers`. Instead the folder
becomes a private package, which only the import statements in the task's own files reach.
"""

import ast
import builtins
import importlib.machinery
import importlib.util
import itertools
import runpy
import sys
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from types import ModuleType
from typing import Any

type Parts = tuple[str, ...]
"""A module's dotted name, counted from the task's folder."""

_package_numbers = itertools.count()


def folder_of(task_file: Path) -> Path:
    """Links are followed, so that a link to a trusted file cannot bring other neighbours."""
    return task_file.resolve().parent


def imported_files(task_file: Path) -> list[Path]:
    """The files that the task imports from its folder, directly or not. None is executed."""
    folder = folder_of(task_file)
    found = {task_file.resolve()}
    unread = [task_file.resolve()]
    while unread:
        for module in _modules_named_in(unread.pop(), folder):
            # Importing a.b runs a too.
            for length in range(1, len(module) + 1):
                file = _source_file(folder, module[:length])
                if file is not None and file not in found:
                    found.add(file)
                    unread.append(file)
    return sorted(found - {task_file.resolve()})


class TaskPackage:
    """One task's folder as a package. It is the finder and the loader of its own modules."""

    def __init__(self, task_file: Path) -> None:
        self.name = f"_task_folder_{next(_package_numbers)}"
        self._task_file = task_file
        self._folder = folder_of(task_file)
        self._builtins = vars(builtins) | {"__import__": self._import}

    def run_task_file(self) -> dict[str, Any]:
        """Execute the file, and return the names that it defines."""
        sys.meta_path.insert(0, self)  # It stays, because a method may import later.
        run_name = f"{self.name}.__task__"
        return runpy.run_path(str(self._task_file), {"__builtins__": self._builtins}, run_name)

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        package, *parts = name.split(".")
        if package != self.name:
            return None
        file = _source_file(self._folder, tuple(parts)) if parts else None
        if file is not None:
            return importlib.util.spec_from_file_location(name, file, loader=self)  # type: ignore[arg-type]
        if self._folder.joinpath(*parts).is_dir():
            return importlib.machinery.ModuleSpec(name, loader=None, is_package=True)
        return None

    def is_package(self, name: str) -> bool:
        parts = name.split(".")[1:]
        return self._folder.joinpath(*parts, "__init__.py").is_file()

    def create_module(self, spec: importlib.machinery.ModuleSpec) -> None:
        """None asks Python for an ordinary module."""

    def exec_module(self, module: ModuleType) -> None:
        """Always from the source: cached bytecode misses an edit within the same second."""
        file = str(module.__file__)
        namespace = vars(module)
        namespace["__builtins__"] = self._builtins
        exec(compile(Path(file).read_bytes(), file, "exec"), namespace)

    def _import(
        self,
        name: str,
        globals: Mapping[str, object] | None = None,
        locals: Mapping[str, object] | None = None,
        fromlist: Sequence[str] | None = (),
        level: int = 0,
    ) -> ModuleType:
        """What an import statement does in the task's own files."""
        first_part = name.partition(".")[0]
        if level > 0 or not _is_own_module(self._folder, first_part):
            return builtins.__import__(name, globals, locals, fromlist, level)
        module = builtins.__import__(f"{self.name}.{name}", globals, locals, fromlist)
        return module if fromlist else sys.modules[f"{self.name}.{first_part}"]


def _modules_named_in(file: Path, folder: Path) -> Iterator[Parts]:
    """What its import statements may ask of the folder, also those inside functions."""
    try:
        statements = list(ast.walk(ast.parse(file.read_bytes())))
    except (SyntaxError, ValueError):
        return  # This is reported when the file runs.
    for statement in statements:
        if isinstance(statement, ast.Import):
            names = [alias.name for alias in statement.names]
        elif isinstance(statement, ast.ImportFrom):
            prefix = f"{statement.module}." if statement.module else ""
            names = [prefix + alias.name for alias in statement.names]
        else:
            continue
        level = getattr(statement, "level", 0)  # the dots of a relative import
        for name in names:
            parts = tuple(name.split("."))
            if level > 0:
                yield file.relative_to(folder).parts[:-level] + parts
            elif _is_own_module(folder, parts[0]):
                yield parts


def _source_file(folder: Path, module: Parts) -> Path | None:
    base = folder.joinpath(*module)
    for file in (base / "__init__.py", base.with_name(f"{base.name}.py")):
        if file.is_file():
            return file
    return None


def _is_own_module(folder: Path, name: str) -> bool:
    """Whether `import name` means something in the folder. A library of that name comes first."""
    if not ((folder / f"{name}.py").is_file() or (folder / name).is_dir()):
        return False
    # Python begins its path with the folder of the user's script, which holds no libraries.
    entries = sys.path if sys.flags.safe_path else sys.path[1:]
    library_path = [entry for entry in entries if entry and Path(entry).resolve() != folder]
    for finder in sys.meta_path:
        path = library_path if finder is importlib.machinery.PathFinder else None
        if finder.find_spec(name, path) is not None:
            return False
    return True
