"""A function's keyword arguments as a command's options."""

import os
from collections.abc import Mapping
from typing import Any

from arm_core.support.settings_files import parse
from trgail_ros.options import Options


def checked_options[O: Options](kind: type[O], keywords: Mapping[str, Any]) -> O:
    """A path may be given wherever text may, and text wherever a path may."""
    values = {
        name: os.fspath(value) if isinstance(value, os.PathLike) else value
        for name, value in keywords.items()
    }
    options = parse(kind, values, kind.__name__.lower())
    options.check()
    return options
