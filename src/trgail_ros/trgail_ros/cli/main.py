"""The `trgail` command."""

import atexit
import gc
import importlib
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import tyro

from arm_core.support.errors import TrgailError
from arm_core.support.stopping import INTERRUPTED
from trgail_ros.options.checks import check_options
from trgail_ros.options.commands import (
    Bc,
    Check,
    Convert,
    Eval,
    Expert,
    Inspect,
    Options,
    Run,
    Sim,
    Sweep,
    Teleop,
    Train,
)

COMMANDS: dict[str, Any] = {
    "teleop": Teleop,
    "train": Train,
    "bc": Bc,
    "eval": Eval,
    "run": Run,
    "check": Check,
    "expert": Expert,
    "inspect": Inspect,
    "convert": Convert,
    "sweep": Sweep,
    "sim": Sim,
}


def parse(arguments: Sequence[str] | None) -> tuple[Any, Options]:
    """The module of the chosen command, and its checked options."""
    options = tyro.extras.subcommand_cli_from_dict(
        COMMANDS,
        prog="trgail",
        description="Teach a 7-DoF arm from a few uneven demonstrations.",
        args=arguments,
        config=(
            tyro.conf.PositionalRequiredArgs,
            tyro.conf.FlagCreatePairsOff,
            tyro.conf.DisallowNone,
        ),
    )
    check_options(options)
    name = type(options).__name__.lower()
    return importlib.import_module(f"trgail_ros.cli.commands.{name}"), options


@contextmanager
def short_errors() -> Iterator[None]:
    try:
        yield
    except TrgailError as error:
        sys.exit(f"trgail: {error}")
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except BrokenPipeError:  # whoever read the output, such as `head`, has had enough
        sys.exit(128 + signal.SIGPIPE)


def main(arguments: Sequence[str] | None = None) -> None:
    atexit.register(gc.freeze)  # or Python would spend half a second on sweeping up after torch
    with short_errors():
        command, options = parse(arguments)
        command.run(options)
