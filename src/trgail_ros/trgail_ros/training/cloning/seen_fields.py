"""Load the demos with the fields that a clone sees, given `--cameras` and `--fields`."""

from collections.abc import Sequence
from dataclasses import replace

from arm_core.datasets.fields import select_fields
from arm_core.spaces.fields import Field
from arm_core.spaces.layout import HAND, Layout
from arm_core.support.errors import InputError, naming
from arm_sim_bridge.setups.setup import ArmSetup, Setup
from trgail_ros.options import Bc
from trgail_ros.training.demo_loading import LoadedDemos, load_demos

# Other tools' fields are plain vectors. Those with these words in their names are of the scene.
SCENE_WORDS = ("object", "environment_state", "env_state")
NOT_NAMED = "a policy that sees gets such a field only if --fields names it"


def load_seen_demos(options: Bc, setup: Setup | None) -> LoadedDemos:
    if options.cameras:
        return _with_cameras(options, setup)
    demos = load_demos(options, setup)
    layout = demos.episodes[0].layout
    cameras = [camera.name for camera in layout.cameras]
    for name in cameras:
        if name in options.fields:
            raise InputError(f"'{name}' is a camera. Give it as --cameras, not as --fields.")
    return replace(demos, episodes=select_fields(demos.episodes, list(layout.widths)))


def _with_cameras(options: Bc, setup: Setup | None) -> LoadedDemos:
    """With a set-up the arm's own fields always stay, since its actions need them."""
    named = options.fields
    unseen = []
    if isinstance(setup, ArmSetup):
        # So the demos need not hold the poses that the task has and the policy will not see.
        unseen = _scene_fields(setup.layout, named)
        fields = tuple(field for field in setup.layout.fields if field.name not in unseen)
        setup = setup.with_layout(replace(setup.layout, fields=fields))
        options = replace(options, fields=())
    elif setup:
        raise InputError(f"{setup.task_name}: gives no pictures. Leave out --task or --cameras.")
    demos = load_demos(options, setup)

    recorded = demos.episodes[0].layout
    unseen += [name for name in _scene_fields(recorded, named) if name not in unseen]
    demos.notes.leave_out_each(unseen, NOT_NAMED)
    kept = [field.name for field in recorded.fields if field.name not in unseen]
    kept += [name for name in named if name not in kept]  # which `select_fields` refuses
    with naming(options.demos):
        return replace(demos, episodes=select_fields(demos.episodes, kept))


def _scene_fields(layout: Layout, named: Sequence[str]) -> list[str]:
    """Those that a tracker or a simulator would have to give, and that the user has not named."""
    return [
        name for name in layout.widths if name not in named and _is_of_scene(layout.field(name))
    ]


def _is_of_scene(field: Field) -> bool:
    if field.rules.is_located:
        return field.name != HAND
    return any(word in field.name for word in SCENE_WORDS)
