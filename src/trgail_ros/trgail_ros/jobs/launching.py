"""Turn a job into a launch description.

`ros2 launch` runs under ROS's Python, which lacks our libraries. So the options are checked
by the installed `plan` executable, which has them.
"""

import difflib
import json
import shlex
import subprocess
from dataclasses import MISSING, Field, fields
from functools import partial
from typing import Any

from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown, TimerAction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import ExecutableInPackage

from launch import LaunchContext, LaunchDescription
from trgail_ros.jobs.node_specs import SECONDS_TO_NOTICE, SECONDS_TO_WRITE_REPORT, NodeSpec
from trgail_ros.options import Options
from trgail_ros.options.rules import flag, public_name

SWITCH_VALUES = ["true", "false", "True", "False"]

type Option = Field[Any]


def describe(job: type[Options]) -> LaunchDescription:
    """Each option of the job's command is a launch argument, which is unset while empty."""
    command = job.__name__.lower()
    options = [option for option in fields(job) if option.name != "no_ros"]
    arguments = [_declare(option, command) for option in options]
    return LaunchDescription([*arguments, OpaqueFunction(function=_plan, args=[command, options])])


def _declare(option: Option, command: str) -> DeclareLaunchArgument:
    declare = partial(DeclareLaunchArgument, description=f"See `trgail {command} --help`.")
    name = public_name(option.name)
    if option.default is MISSING:
        return declare(name)
    if option.default is False:
        return declare(name, default_value="false", choices=SWITCH_VALUES)
    return declare(name, default_value="")


def _plan(context: LaunchContext, command: str, options: list[Option]) -> list[Any]:
    given = context.launch_configurations
    names = [public_name(option.name) for option in options]
    for name in given.keys() - set(names):
        # launch itself ignores a misspelt argument, so the wrong demos would be used unnoticed.
        nearest = difflib.get_close_matches(name, names, n=1, cutoff=0.85)
        if nearest:
            raise RuntimeError(f"There is no argument '{name}'. Did you mean '{nearest[0]}'?")
    words = [ExecutableInPackage("plan", "trgail_ros").perform(context), command]
    for option in options:
        words += _as_words(option, given[public_name(option.name)])
    plan = subprocess.run(words, capture_output=True, text=True, check=False)
    if plan.returncode:
        raise RuntimeError(plan.stderr.strip())
    specs = [NodeSpec(**spec) for spec in json.loads(plan.stdout)]
    return [LogInfo(msg=plan.stderr.strip()), *map(_node, specs)]


def _as_words(option: Option, value: str) -> list[str]:
    """A launch argument as the command would take it."""
    if option.default is MISSING:
        return [f"./{value}" if value.startswith("-") else value]
    if option.default is False:
        return [flag(option.name)] if value.lower() == "true" else []
    if not value:
        return []
    if option.default == ():
        return [flag(option.name), *shlex.split(value)]
    return [f"{flag(option.name)}={value}"]


def _node(spec: NodeSpec) -> Node:
    parameters = {
        name: ParameterValue(value, value_type=type(value))
        for name, value in spec.parameters.items()
    }
    return Node(
        package=spec.package,
        executable=spec.executable,
        name=spec.name,
        namespace=spec.namespace,
        parameters=[parameters],
        remappings=list(spec.remappings.items()),
        additional_env=spec.environment,
        output="screen",
        sigterm_timeout=str(SECONDS_TO_WRITE_REPORT),
        on_exit=partial(_on_exit, spec),
    )


def _on_exit(spec: NodeSpec, event: Any, context: LaunchContext) -> list[Any]:
    def fail(_: LaunchContext) -> None:
        # Only an exception makes `ros2 launch` exit with a failure.
        raise RuntimeError(f"The {spec.name} node ended with status {event.returncode}.")

    if context.is_shutdown:
        return []
    if event.returncode == 0:
        return [Shutdown(reason=f"the {spec.name} node has finished")] if spec.ends_job else []
    delay = 0.0 if spec.ends_job else SECONDS_TO_NOTICE
    return [TimerAction(period=delay, actions=[OpaqueFunction(function=fail)])]
