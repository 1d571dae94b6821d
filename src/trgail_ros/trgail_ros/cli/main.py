"""The `trgail` command."""

import atexit
import gc
import importlib
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import tyro

from arm_core.support.errors import TrgailError
from arm_core.support.stopping import INTERRUPTED
from arm_core.support.system_errors import explaining_system_errors
from trgail_ros.jobs.node_specs import NodeSpec
from trgail_ros.jobs.supervisor import NodeError, supervise
from trgail_ros.options import (
    Bc,
    Check,
    Convert,
    Eval,
    Expert,
    Inspect,
    Options,
    Profile,
    Run,
    Sim,
    Success,
    Sweep,
    Teleop,
    training,
)


@dataclass
class Train(training.Train):
    __doc__ = training.Train.__doc__
    # Only here can the option lose its underscore, since `options` must not import tyro.
    from_: Annotated[Path | None, tyro.conf.arg(name="from")] = None


COMMANDS: tuple[Any, ...] = (
    Teleop,
    Train,
    Bc,
    Success,
    Eval,
    Run,
    Check,
    Profile,
    Expert,
    Inspect,
    Convert,
    Sweep,
    Sim,
)
ONLY_NODES = (Teleop, Run, Check, Sim)  # They start their job's nodes, and do nothing else.


def main(arguments: Sequence[str] | None = None) -> None:
    atexit.register(gc.freeze)  # or Python would spend half a second on sweeping up after torch
    with short_errors():
        options = parse_options(arguments)
        if isinstance(options, ONLY_NODES):
            supervise(plan_nodes(options))
        else:
            importlib.import_module(f"trgail_ros.cli.commands.{_name(type(options))}").run(options)


def parse_options(arguments: Sequence[str] | None) -> Options:
    """Wrong ones are refused here, before the command's libraries are loaded."""
    options = tyro.extras.subcommand_cli_from_dict(
        {_name(command): command for command in COMMANDS},
        prog="trgail",
        description="Teach a 7-DoF arm from a few uneven demonstrations.",
        args=arguments,
        config=(
            tyro.conf.PositionalRequiredArgs,
            tyro.conf.FlagCreatePairsOff,
            tyro.conf.DisallowNone,
        ),
    )
    options.check()
    return options


def plan_nodes(options: Options) -> list[NodeSpec]:
    job = importlib.import_module(f"trgail_ros.jobs.{_name(type(options))}_job")
    return job.plan_nodes(options)


@contextmanager
def short_errors() -> Iterator[None]:
    try:
        with explaining_system_errors():
            yield
    except NodeError:
        sys.exit(1)
    except TrgailError as error:
        sys.exit(f"trgail: {error}")
    except KeyboardInterrupt:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # A second one would spoil the exit.
        sys.exit(INTERRUPTED)
    except BrokenPipeError:  # Whoever read the output, such as `head`, has had enough.
        sys.exit(128 + signal.SIGPIPE)


def _name(command: type[Options]) -> str:
    return command.__name__.lower()
