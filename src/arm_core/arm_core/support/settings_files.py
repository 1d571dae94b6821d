"""Read YAML into typed dataclasses, with errors that name the file and the key."""

import dataclasses
import re
import types
import typing
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TypeVar

import pydantic
import yaml

from arm_core.support.errors import InputError, naming, suggestion

T = TypeVar("T")

MAX_CONFIG_BYTES = 1_000_000


class _Loader(yaml.SafeLoader):
    """PyYAML lets the second of two equal keys win unnoticed, and reads 1e6 as text."""

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node, seen = super().compose_mapping_node(anchor), set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.YAMLError(
                    f"'{key.value}' stands twice, in line {key.start_mark.line + 1}"
                )
            seen.add(str(key.value))
        return node


class _Dumper(yaml.SafeDumper):
    """Quotes text that `_Loader` would read as a number."""


_EXPONENT = re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+$")
for _kind in (_Loader, _Dumper):
    _kind.add_implicit_resolver("tag:yaml.org,2002:float", _EXPONENT, list("-+0123456789"))


def to_yaml(content: Mapping[str, Any]) -> str:
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def read_yaml(path: Path) -> dict[str, Any]:
    if path.is_file() and path.stat().st_size > MAX_CONFIG_BYTES:
        raise InputError(f"{path}: larger than 1 MB, so not a config. Check the path.")
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error
    except yaml.MarkedYAMLError as error:
        marks = {mark.line + 1 for mark in (error.context_mark, error.problem_mark) if mark}
        lines = " or ".join(map(str, sorted(marks)))
        remedy = "Indent with spaces." if "'\\t'" in str(error.problem) else "Correct that line."
        cause = f"not valid YAML in line {lines} ({error.problem})"
        raise InputError(f"{path}: {cause}. {remedy}") from error
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"{path}: not valid YAML ({cause}). Correct that line.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path}: holds no settings. Write them as 'key: value' lines.")
    return content


def parse(kind: type[T], content: Mapping[str, Any], source: object, also: Iterable[str] = ()) -> T:
    """Build the dataclass `kind` from plain data. `source` names the data in errors.

    `also` are keys that the caller has taken out, which a misspelt one may have meant.
    """
    try:
        with naming(source):
            refuse_unknown_keys(kind, content, also)
        return pydantic.TypeAdapter(kind).validate_python(content)
    except pydantic.ValidationError as error:
        first = error.errors()[0]
        where = [str(source), ".".join(map(str, first["loc"]))]
        cause = first["msg"].removeprefix("Value error, ").rstrip(".")
        raise InputError(f"{': '.join(filter(None, where))}: {cause}.") from error


def refuse_unknown_keys(kind: Any, content: Any, also: Iterable[str] = ()) -> None:
    if isinstance(content, list):
        for item in content:
            refuse_unknown_keys(next(iter(typing.get_args(kind)), None), item)
    elif typing.get_origin(kind) in (types.UnionType, typing.Union):
        refuse_unknown_keys(typing.get_args(kind)[0], content)
    elif dataclasses.is_dataclass(kind) and isinstance(content, Mapping):
        fields = typing.get_type_hints(kind)
        for key, value in content.items():
            if key not in fields:
                raise InputError(f"unknown key '{key}'. {suggestion(key, [*fields, *also])}")
            refuse_unknown_keys(fields[key], value)
