"""Turn a job into a launch description.

`ros2 launch` runs under ROS's Python, which lacks our libraries. So the options are checked
by the installed `plan` executable, which has them.
"""

import difflib
import json
import subprocess
from dataclasses import MISSING, fields
from functools import partial
from typing import Any

from launch.actions import DeclareLaunchArgument, LogInfo, OpaqueFunction, Shutdown, TimerAction
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue
from launch_ros.substitutions import ExecutableInPackage

from launch import LaunchContext, LaunchDescription
from trgail_ros.jobs import nodes
from trgail_ros.jobs.nodes import NodeSpec
from trgail_ros.options.commands import Options, flag

SWITCH_VALUES = ["true", "false", "True", "False"]


def describe(job: type[Options]) -> LaunchDescription:
    """Each option of the job's command is a launch argument, which is unset while empty."""
    command = job.__name__.lower()
    switches = {f.name: f.type is bool for f in fields(job) if f.name != "no_ros"}
    required = [f.name for f in fields(job) if f.default is MISSING]
    arguments = [
        DeclareLaunchArgument(
            name,
            default_value=None if name in required else "false" if is_switch else "",
            choices=SWITCH_VALUES if is_switch else None,
            description=f"See `trgail {command} --help`.",
        )
        for name, is_switch in switches.items()
    ]
    plan = OpaqueFunction(function=_plan, args=[command, switches, required])
    return LaunchDescription([*arguments, plan])


def _plan(
    context: LaunchContext, command: str, switches: dict[str, bool], required: list[str]
) -> list[Any]:
    given = context.launch_configurations
    for name in given.keys() - switches.keys():
        # launch itself ignores a misspelt argument, so the wrong demos would be used unnoticed.
        if meant := difflib.get_close_matches(name, switches, n=1, cutoff=0.85):
            raise RuntimeError(f"There is no argument '{name}'. Did you mean '{meant[0]}'?")
    words = [ExecutableInPackage("plan", "trgail_ros").perform(context), command]
    for name, is_switch in switches.items():
        if name in required:
            words.append(f"./{given[name]}" if given[name].startswith("-") else given[name])
        elif given[name].lower() == "true" if is_switch else given[name]:
            words.append(flag(name) if is_switch else f"{flag(name)}={given[name]}")
    plan = subprocess.run(words, capture_output=True, text=True, check=False)
    if plan.returncode:
        raise RuntimeError(plan.stderr.strip())
    specs = [NodeSpec(**spec) for spec in json.loads(plan.stdout)]
    return [LogInfo(msg=plan.stderr.strip()), *map(_node, specs)]


def _node(spec: NodeSpec) -> Node:
    parameters = {k: ParameterValue(v, value_type=type(v)) for k, v in spec.parameters.items()}
    return Node(
        package=spec.package,
        executable=spec.executable,
        name=spec.name,
        namespace=spec.namespace,
        parameters=[parameters],
        remappings=list(spec.remappings.items()),
        additional_env=spec.environment,
        output="screen",
        sigterm_timeout=str(nodes.SECONDS_TO_WRITE_REPORT),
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
    delay = 0.0 if spec.ends_job else nodes.SECONDS_TO_NOTICE
    return [TimerAction(period=delay, actions=[OpaqueFunction(function=fail)])]
