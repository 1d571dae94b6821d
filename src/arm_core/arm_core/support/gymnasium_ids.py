"""A Gymnasium task's name: its id, then any arguments, as in `my_env:Reach-v0 radius=0.1`.

Demos, policies and runs store that one name, so each remembers the arguments too.
"""

import ast
import json
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from arm_core.support.errors import InputError, printable


def is_gymnasium_id(task: str) -> bool:
    """With or without arguments."""
    return re.fullmatch(r"\S*-v\d+( +\w+=.*)?", task, re.DOTALL) is not None


def id_of(task: str) -> str:
    return task.partition(" ")[0]


def with_arguments(task: str, words: Sequence[str] = ()) -> str:
    """The name with these `KEY=VALUE` words added. Their order makes no difference."""
    if not is_gymnasium_id(task):
        if words:
            remedy = "Leave out --task-args."
            raise InputError(f"{printable(task)}: only a Gymnasium id takes arguments. {remedy}")
        return task
    texts = _argument_texts(task) | dict(map(_split, words))
    arguments = [f"{key}={shlex.quote(texts[key])}" for key in sorted(texts)]
    return " ".join([id_of(task), *arguments])


def arguments_of(task: str) -> dict[str, Any]:
    """The keywords for `gymnasium.make`. A value is JSON, a Python literal, or else text."""
    return {key: _value(text) for key, text in _argument_texts(task).items()}


def words_of(task: str) -> list[str]:
    return [f"{key}={text}" for key, text in _argument_texts(task).items()]


def is_same_id(task: str, other: str) -> bool:
    return is_gymnasium_id(task) and is_gymnasium_id(other) and id_of(task) == id_of(other)


def lacks_arguments(task: str, fuller: str) -> bool:
    """Whether `fuller` is the same id, with an argument that `task` does not give."""
    return is_same_id(task, fuller) and bool(arguments_of(fuller).keys() - arguments_of(task))


def as_word(key: str, value: object) -> str:
    """The `KEY=VALUE` from which `arguments_of` gives this value again."""
    for text in (str(value), repr(value)):
        found = _value(text)
        if type(found) is type(value) and found == value:
            return f"{key}={text}"
    remedy = "Give text, numbers, or lists and dicts of them."
    raise InputError(f"The task's argument '{key}' cannot be stored with a run. {remedy}")


def _argument_texts(task: str) -> dict[str, str]:
    try:
        words = shlex.split(task.partition(" ")[2])
    except ValueError as error:
        raise InputError(f"{printable(task)}: has an open quote. Close it.") from error
    return dict(map(_split, words))


def _split(word: str) -> tuple[str, str]:
    key, equals, text = word.partition("=")
    if not (equals and key.isidentifier()):
        raise InputError(f"--task-args has '{printable(word)}'. Give KEY=VALUE, as in radius=0.1.")
    return key, text


def _value(text: str) -> Any:
    for read in (json.loads, ast.literal_eval):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            return read(text)
    return text
