"""A function's keyword arguments as a command's options."""

import os
from collections.abc import Mapping
from typing import Any

from arm_core.support.gymnasium_ids import as_word
from arm_core.support.settings_files import parse
from trgail_ros.options import Options


def checked_options[O: Options](kind: type[O], keywords: Mapping[str, Any]) -> O:
    """A path may be given wherever text may, and text wherever a path may.

    `task_args` may be a dict, and `from_` may be spelt `from`.
    """
    values = {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value
        for name, value in keywords.items()
    }
    if "from" in values:
        values["from_"] = values.pop("from")
    arguments = values.get("task_args")
    if isinstance(arguments, Mapping):
        values["task_args"] = [as_word(key, value) for key, value in arguments.items()]
    options = parse(kind, values, kind.__name__.lower())
    options.check()
    return options
