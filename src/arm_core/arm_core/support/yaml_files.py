"""Read and write YAML, without the surprises of YAML 1.1 that PyYAML has by default."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from arm_core.support.errors import InputError

MAX_CONFIG_BYTES = 1_000_000

TAG = "tag:yaml.org,2002:"

# 010 is 8 in YAML 1.1 and 10 in YAML 1.2, so it stays text. 07 is 7 in both.
WHOLE_NUMBER = re.compile(r"[-+]?(0*[0-9]|[1-9][0-9_]*|0x[0-9a-fA-F]+)$")
REAL_NUMBER = re.compile(
    r"""( [-+]? ([0-9][0-9_]* \. [0-9_]* | \. [0-9][0-9_]*) ([eE] [-+]? [0-9]+)?  # 0.5, 2.5e6
        | [-+]? [0-9]+ [eE] [-+]? [0-9]+                                          # 1e6
        | [-+]? \. (inf|Inf|INF)
        | \. (nan|NaN|NAN)
        )$""",
    re.VERBOSE,
)


class _Loader(yaml.SafeLoader):
    """Keys are text and stand once. 010, 1:30 and 2024-01-02 are text, and 1e6 is a number."""

    def resolve(self, kind: Any, value: Any, implicit: Any) -> str:
        tag = super().resolve(kind, value, implicit)
        is_unquoted_scalar = kind is yaml.ScalarNode and implicit[0]
        if not is_unquoted_scalar or tag in (TAG + "bool", TAG + "null", TAG + "merge"):
            return tag
        if WHOLE_NUMBER.match(value):
            return TAG + "int"
        if REAL_NUMBER.match(value):
            return TAG + "float"
        return TAG + "str"

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen = set()
        for index, (key, value) in enumerate(node.value):
            if not isinstance(key, yaml.ScalarNode):
                continue  # PyYAML refuses it later
            if key.value in seen:
                raise _error_at(key, f"'{key.value}' stands twice")
            seen.add(key.value)
            if key.tag != TAG + "merge":
                # A new node, because an anchor may also use the old one as a value.
                as_text = yaml.ScalarNode(TAG + "str", key.value, key.start_mark, key.end_mark)
                node.value[index] = (as_text, value)
        return node

    def construct_whole_number(self, node: yaml.ScalarNode) -> int:
        text = self.construct_scalar(node)
        if not WHOLE_NUMBER.match(text):  # only after an explicit !!int
            raise _error_at(node, f"'{text}' is not a plain whole number")
        return int(text.replace("_", ""), 16 if "x" in text else 10)

    def construct_real_number(self, node: yaml.ScalarNode) -> float:
        if ":" in self.construct_scalar(node):  # only after an explicit !!float
            raise _error_at(node, f"'{node.value}' is not a plain number")
        return self.construct_yaml_float(node)


class _Dumper(yaml.SafeDumper):
    """Quotes the text that `_Loader` would read as a number, as well as what PyYAML would."""


_Loader.add_constructor(TAG + "int", _Loader.construct_whole_number)
_Loader.add_constructor(TAG + "float", _Loader.construct_real_number)
_Dumper.add_implicit_resolver(TAG + "int", WHOLE_NUMBER, list("-+0123456789"))
_Dumper.add_implicit_resolver(TAG + "float", REAL_NUMBER, list("-+.0123456789"))


def to_yaml(content: Mapping[str, Any]) -> str:
    """Text that `read_yaml` reads back as `content`."""
    return yaml.dump(content, Dumper=_Dumper, sort_keys=False, allow_unicode=True)


def read_yaml(path: Path) -> dict[str, Any]:
    """The 'key: value' lines of a file in UTF-8 or UTF-16."""
    if path.is_file() and path.stat().st_size > MAX_CONFIG_BYTES:
        raise InputError(f"{path}: larger than 1 MB, so not a config. Check the path.")
    try:
        content = yaml.load(path.read_bytes(), _Loader)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}. Check the path.") from error
    except yaml.MarkedYAMLError as error:
        raise InputError(f"{path}: {_describe(error)}") from error
    except yaml.reader.ReaderError as error:
        cause = f"is not plain text ({error.reason}, at position {error.position})"
        raise InputError(f"{path}: {cause}. Save it as UTF-8.") from error
    except (yaml.YAMLError, RecursionError, ValueError, KeyError) as error:
        cause = " ".join(str(error).split())[:300]
        raise InputError(f"{path}: not valid YAML ({cause}). Correct that line.") from error
    if not isinstance(content, dict):
        raise InputError(f"{path}: holds no settings. Write them as 'key: value' lines.")
    return content


def _error_at(node: yaml.Node, problem: str) -> yaml.MarkedYAMLError:
    return yaml.MarkedYAMLError(problem=problem, problem_mark=node.start_mark)


def _describe(error: yaml.MarkedYAMLError) -> str:
    marks = (error.context_mark, error.problem_mark)
    line_numbers = sorted({mark.line + 1 for mark in marks if mark})
    lines = " or ".join(map(str, line_numbers))
    found_tab = "'\\t'" in str(error.problem)
    remedy = "Indent with spaces, and use no tabs." if found_tab else "Correct that line."
    return f"not valid YAML in line {lines} ({error.problem}). {remedy}"
