"""What all commands' options have in common."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated

from arm_core.support.gymnasium_ids import with_arguments
from arm_core.support.lookup import user_path
from trgail_ros.options.rules import Between, Rule


@dataclass
class Options:
    def check(self) -> None:
        """Refuse what breaks a rule. Also expand `~`, which a shell leaves in `demos:=~/x`."""
        self._join_task_arguments()
        given = {}
        rules: list[tuple[str, Rule]] = []
        for field in fields(self):
            value = getattr(self, field.name)
            if isinstance(value, Path):
                value = user_path(value)
                setattr(self, field.name, value)
            if value is None or value is False or value == ():
                continue
            given[field.name] = value
            marks = getattr(field.type, "__metadata__", ())
            rules += [(field.name, mark) for mark in marks if isinstance(mark, Rule)]
        for name, rule in sorted(rules, key=lambda pair: pair[1].looks_at_files):
            rule.check(name, given)

    def _join_task_arguments(self) -> None:
        """They become part of the task's name. Without --task, they are for a stored one."""
        values = vars(self)
        if "task_args" in values and values["task"]:
            values["task"] = with_arguments(values["task"], values["task_args"])
            values["task_args"] = ()


@dataclass(kw_only=True)
class PageOptions(Options):
    host: str = "127.0.0.1"
    """Where the page listens. Whoever has its address can drive the arm."""
    port: Annotated[int, Between(0, 65_535)] = 0
    """By default, any free one."""
