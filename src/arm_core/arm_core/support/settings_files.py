"""Turn the content of settings files into typed dataclasses, and back.

Errors name the file and the key. A field whose key in files differs from its name is declared as
`learning_rate: Annotated[Positive, Field(alias="rate")]`.
"""

import dataclasses
import re
import types
import typing
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache
from typing import Any

import pydantic
from pydantic.fields import FieldInfo

from arm_core.support.errors import InputError, naming, printable, suggestion
from arm_core.support.yaml_files import read_yaml, to_yaml

__all__ = ["parse", "read_yaml", "refuse_unknown_keys", "to_plain", "to_yaml"]

TRUTH_WORDS = ("true", "false", "yes", "no", "on", "off", "y", "n")
LONGEST_QUOTE = 40  # characters of a wrong value that an error repeats

# Building one takes milliseconds, and a bag has a mark to parse for every take.
_adapter: Callable[[Any], pydantic.TypeAdapter[Any]] = cache(pydantic.TypeAdapter)


@dataclasses.dataclass(frozen=True)
class _Entry:
    """One value somewhere in a file."""

    keys: tuple[str, ...]  # that lead to it
    value: Any
    allowed: list[Any]  # the types that it may have


def parse[T](
    kind: type[T], content: Mapping[str, Any], source: object, also: Iterable[str] = ()
) -> T:
    """Build the dataclass `kind` from plain data. `source` names the data in errors.

    `also` are keys that the caller has taken out, which a misspelt one may have meant.
    """
    with naming(source):
        refuse_unknown_keys(kind, content, also)
        for entry in _entries(kind, content):
            _refuse_confused_type(entry)
        try:
            return _adapter(kind).validate_python(content)
        except pydantic.ValidationError as error:
            raise InputError(_describe(error)) from error


def to_plain(instance: Any, with_defaults: bool = True) -> dict[str, Any]:
    """The inverse of `parse`: a dataclass as dicts and lists, with the keys that files use."""
    return _adapter(type(instance)).dump_python(
        instance, mode="json", by_alias=True, exclude_defaults=not with_defaults
    )


def refuse_unknown_keys(kind: Any, content: Any, also: Iterable[str] = ()) -> None:
    """Check only the keys, at every depth. `content` may leave any of them out."""
    for entry in _entries(kind, content):
        known = _known_keys(entry)
        if known is None:
            continue
        for key in entry.value:
            if key not in known:
                choices = list(known) if entry.keys else [*known, *also]
                raise InputError(f"unknown key '{printable(str(key))}'. {suggestion(key, choices)}")


def _refuse_confused_type(entry: _Entry) -> None:
    """pydantic would take `yes` or "1" for 1.0, and 1 for true.

    Its strict mode is no cure: that also refuses 1e6 for an integer, and a list for a tuple.
    """
    value = entry.value
    if not isinstance(value, str | int | float) or type(value) in entry.allowed:
        return
    if Any in entry.allowed or _is_listed_choice(entry):
        return
    wants_number = int in entry.allowed or float in entry.allowed
    if wants_number and isinstance(value, bool):
        problem = "needs a number, not a yes or no. Write one, such as 1 or 0.5"
    elif wants_number and isinstance(value, str):
        problem = f"needs a number, not '{printable(value[:LONGEST_QUOTE])}'. {_as_number(value)}"
    elif wants_number:
        return
    elif bool in entry.allowed and str(value).lower() not in TRUTH_WORDS:
        problem = f"needs a yes or no, not {value!r:.{LONGEST_QUOTE}}. Write true or false"
    elif str in entry.allowed and not isinstance(value, str):
        problem = "needs text, not a number or a yes or no. Put it in quotes"
    else:
        return
    raise InputError(f"{_key_path(entry.keys)}: {problem}.")


def _as_number(text: str) -> str:
    """The remedy for text that was meant as a number."""
    if re.fullmatch(r"[-+]?0[0-9_]+", text):
        return "Leave out the leading zero, which can mean octal"
    return "Write it like 1000 or 0.5, with no quotes, unit, comma or colon"


def _is_listed_choice(entry: _Entry) -> bool:
    literals = [kind for kind in entry.allowed if typing.get_origin(kind) is typing.Literal]
    return any(entry.value in typing.get_args(literal) for literal in literals)


def _entries(kind: Any, value: Any, keys: tuple[str, ...] = ()) -> Iterator[_Entry]:
    """`value`, and then everything inside it that has a declared type."""
    entry = _Entry(keys, value, _alternatives(kind))
    yield entry
    for key, inner_kind, inner_value in _contents(entry):
        yield from _entries(inner_kind, inner_value, (*keys, str(key)))


def _contents(entry: _Entry) -> Iterator[tuple[object, Any, Any]]:
    """The key, the declared type and the value of each item of a mapping or a list."""
    known = _known_keys(entry)
    if known is not None:
        for key, value in entry.value.items():
            yield key, known.get(key), value
        return
    for kind in entry.allowed:
        container = typing.get_origin(kind)
        item_kinds = typing.get_args(kind)
        if container in (dict, Mapping) and isinstance(entry.value, Mapping):
            for key, value in entry.value.items():
                yield key, item_kinds[1], value
        elif container in (tuple, list) and isinstance(entry.value, list | tuple | set):
            if container is list or item_kinds[-1] is Ellipsis:
                item_kinds = item_kinds[:1] * len(entry.value)
            # pydantic reports a wrong length.
            yield from zip(range(len(entry.value)), item_kinds, entry.value, strict=False)


def _alternatives(kind: Any) -> list[Any]:
    """The plain types in a declaration: float and NoneType for `Positive | None`."""
    if isinstance(kind, typing.TypeAliasType):
        return _alternatives(kind.__value__)
    origin = typing.get_origin(kind)
    if origin is typing.Annotated:
        return _alternatives(typing.get_args(kind)[0])
    if origin in (types.UnionType, typing.Union):
        return [plain for member in typing.get_args(kind) for plain in _alternatives(member)]
    return [kind]


def _known_keys(entry: _Entry) -> dict[str, Any] | None:
    """Each key and its type, if the entry is a mapping that stands for a dataclass."""
    kinds: list[Any] = [kind for kind in entry.allowed if dataclasses.is_dataclass(kind)]
    if kinds and isinstance(entry.value, Mapping):
        return _keys_of(kinds[0])
    return None


@cache
def _keys_of(kind: Any) -> dict[str, Any]:
    declarations = typing.get_type_hints(kind, include_extras=True)
    keys = {}
    for field in dataclasses.fields(kind):
        declaration = declarations[field.name]
        alias = FieldInfo.from_annotated_attribute(declaration, field.default).alias
        keys[alias or field.name] = declaration
    return keys


def _describe(error: pydantic.ValidationError) -> str:
    first = error.errors()[0]
    cause = first["msg"].removeprefix("Value error, ").rstrip(".")
    if not first["loc"]:
        return f"{cause}."
    return f"{_key_path(first['loc'])}: {cause}."


def _key_path(keys: Iterable[object]) -> str:
    return printable(".".join(map(str, keys)))
