from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from pydantic import Field

from arm_core.support.errors import InputError
from arm_core.support.setting_types import Layers, Positive
from arm_core.support.settings_files import parse, read_yaml, refuse_unknown_keys, to_plain, to_yaml


@dataclass(frozen=True)
class Optimiser:
    learning_rate: Annotated[Positive, Field(alias="rate")]
    n_step_return: Annotated[int, Field(alias="look_ahead")] = 3


@dataclass(frozen=True)
class Example:
    timeout: Positive = 0.25
    seed: int = 0
    hardware: bool = False
    name: str = "arm"
    steps: int | None = None
    noise: float | Literal["auto"] = "auto"
    layers: Layers = (4,)
    limits: tuple[float, float] = (0.0, 1.0)
    gains: dict[str, float] = field(default_factory=dict)
    variants: dict[str, Any] = field(default_factory=dict)
    optimisers: tuple[Optimiser, ...] = ()


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        path = tmp_path / "mine.yaml"
        path.write_bytes(text.encode(encoding))
        return parse(Example, read_yaml(path), path)

    return read


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("seed: 1e6", Example(seed=1_000_000)),
        ("seed: 2.5E6", Example(seed=2_500_000)),
        ("seed: 1_000", Example(seed=1000)),
        ("seed: 0x10", Example(seed=16)),
        ("layers: [07, 08, 10]", Example(layers=(7, 8, 10))),
        ("timeout: 1", Example(timeout=1.0)),
        ("limits: [-.5, 5e-1]", Example(limits=(-0.5, 0.5))),
        ("hardware: yes", Example(hardware=True)),
        ("hardware: 'true'", Example(hardware=True)),
        ("hardware: Off", Example(hardware=False)),
        ("name: 010", Example(name="010")),
        ("name: 1:30", Example(name="1:30")),
        ("name: 2024-01-02", Example(name="2024-01-02")),
        ("noise: auto", Example(noise="auto")),
        ("gains: {no: 1, 010: 2, 1.10: 3}", Example(gains={"no": 1.0, "010": 2.0, "1.10": 3.0})),
        ("variants: {a: yes, b: 1.0}", Example(variants={"a": True, "b": 1.0})),
        ("seed: &n 3\nsteps: *n", Example(seed=3, steps=3)),
        (
            "optimisers: [&first {rate: 1, look_ahead: 2}, {<<: *first, rate: 2}]",
            Example(optimisers=(Optimiser(1.0, 2), Optimiser(2.0, 2))),
        ),
    ],
)
def test_what_has_one_meaning_is_read(read, text, expected):
    assert repr(read(text)) == repr(expected)  # which also tells 1 from 1.0 and True


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("timeout: yes", "timeout: needs a number, not a yes or no"),
        ("steps: off", "steps: needs a number"),
        ("layers: [4, true]", "layers.1: needs a number"),
        ("limits: [0, on]", "limits.1: needs a number"),
        ("gains: {elbow: yes}", "gains.elbow: needs a number"),
        ("optimisers: [{rate: yes}]", "optimisers.0.rate: needs a number"),
        ("seed: 010", "seed: needs a number, not '010'. Leave out the leading zero"),
        ("seed: 019", "leading zero"),
        ("seed: 1:30", "seed: needs a number, not '1:30'"),
        ("timeout: 1:30.5", "timeout: needs a number"),
        ("timeout: '0.5'", "no quotes"),
        ("noise: '0.5'", "no quotes"),
        ("timeout: 0,5", "comma"),
        ("seed: 1.5", "seed: .*fractional"),
        ("seed: !!int 010", "line 1"),
        ("timeout: !!float 1:30", "line 1"),
        ("hardware: 1", "hardware: needs a yes or no, not 1. Write true or false"),
        ("hardware: 0.0", "hardware: needs a yes or no"),
        ("hardware: '1'", "hardware: needs a yes or no"),
        ("name: no", "name: needs text.*quotes"),
        ("seed: 1\nseed: 2", "line 2 .'seed' stands twice"),
    ],
)
def test_what_could_be_misread_is_refused(read, text, expected):
    with pytest.raises(InputError, match=f"mine.yaml: .*{expected}"):
        read(text)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_from_windows_is_read(read, encoding):
    assert read("name: é\r\nseed: 3\r\n", encoding) == Example(name="é", seed=3)


def test_another_encoding_is_named(read):
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read("name: é\n", "cp1252")


@given(st.text("0123456789abex.:_-+", max_size=8))
@example("12e3")
@example("08")
@example("-.5")
@example("no")
def test_written_text_is_read_back_as_text(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "written.yaml"
    path.write_text(to_yaml({"text": text, "numbers": [1e-8, 1e22, 8]}))
    assert read_yaml(path) == {"text": text, "numbers": [1e-8, 1e22, 8]}
    assert yaml.safe_load(path.read_text()) == read_yaml(path)


@pytest.mark.parametrize("stored", ["'12e3'", "'01234567'", "0123456789", "0b12", "12e3f"])
def test_a_digest_as_format_1_stored_it_is_text(read, stored):
    assert read(f"name: {stored}").name == stored.strip("'")


def test_an_alias_is_the_only_key_of_its_field():
    settings = Example(optimisers=(Optimiser(0.5, 7),))
    plain = to_plain(settings)
    assert plain["optimisers"] == [{"rate": 0.5, "look_ahead": 7}]
    assert parse(Example, plain, "plain") == settings
    with pytest.raises(InputError, match=r"unknown key 'n_step_return'.*rate, look_ahead"):
        refuse_unknown_keys(Optimiser, {"n_step_return": 1})
    with pytest.raises(InputError, match="plain: rate: Input should be greater than 0"):
        parse(Optimiser, {"rate": 0}, "plain")
