"""Turn `bc`'s options into a plan. Whatever is wrong shows before anything is written."""

import sys
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from arm_core.datasets.episode import Episode
from arm_core.datasets.hand_actions import in_hand_view, needs_turning
from arm_core.datasets.loading import digest
from arm_core.policy.origin import Origin
from arm_core.policy.policy_file import NO_BETA, BetaChoice
from arm_core.policy.start_ranges import start_ranges
from arm_core.robot.other_arms import shipped_arm_with
from arm_core.runs.folder import RunFolder
from arm_core.spaces.arm_interface import robot_mismatches
from arm_core.spaces.hand_view import suits_hand_actions
from arm_core.support.arrays import Array
from arm_core.support.errors import InputError, naming, printable
from arm_core.support.settings_files import parse, read_yaml, to_plain
from arm_core.support.trust import is_trusted
from arm_sim_bridge.setups.setup import ArmSetup, Setup, resolve_arm
from synergy_bc_ros.cloning.beta_choice import UNCHECKED, DemoBetas
from synergy_bc_ros.cloning.clone_settings import CameraCloneSettings, CloneSettings
from synergy_bc_ros.cloning.pacing import at_pace
from synergy_bc_ros.cloning.splitting import split
from synergy_bc_ros.sli.inspection import Inspection
from trgail_ros.options import Bc
from trgail_ros.training.cloning.seen_fields import load_seen_demos
from trgail_ros.training.demo_loading import LoadedDemos, setup_of
from trgail_ros.training.resuming import refuse_changes, refuse_edited_task


@dataclass(frozen=True)
class CloningPlan:
    options: Bc
    settings: CloneSettings
    setup: Setup | None
    demos: LoadedDemos
    inspection: Inspection
    betas: Array  # on which each episode is conditioned
    trained_betas: DemoBetas  # of the episodes that are not kept for validation
    beta: BetaChoice  # unless rollouts are to choose
    arm: ArmSetup | None  # that the demos are of, if it is known
    has_hand_actions: bool

    @cached_property
    def episodes(self) -> list[Episode]:
        """The demos with the policy's kind of action."""
        demos = self.demos.episodes
        if self.arm and self.has_hand_actions:
            view = self.arm.hand_view(needs_turning(self.arm.interface, demos))
            demos = in_hand_view(demos, view)
        if isinstance(self.settings, CameraCloneSettings):
            demos = at_pace(demos, self.settings.pace)
        return demos

    @property
    def origin(self) -> Origin:
        arm = self.arm
        if self.options.cameras and isinstance(self.setup, ArmSetup) and self.setup.task:
            arm = self.setup  # `act` takes the task's whole row, and picks what the policy sees.
        origin = arm.origin(self.has_hand_actions) if arm else Origin()
        first_observations = np.array([episode.observations[0] for episode in self.episodes])
        return replace(origin, starts=start_ranges(self.episodes[0].layout, first_observations))

    @property
    def chooses_by_rollouts(self) -> bool:
        return self.simulated is not None and self.beta.basis not in ("none", "given")

    @cached_property
    def simulated(self) -> Setup | None:
        """The set-up in which the policy can be tried, if there is one."""
        setup = self.setup and self.setup.seeing(self.demos.episodes[0].layout)
        return setup if setup and setup.can_simulate else None

    @property
    def needs_plain_cloning_too(self) -> bool:
        return self.beta.basis == UNCHECKED and not self.chooses_by_rollouts

    @property
    def task_name(self) -> str | None:
        """What the policy stores. The demos' own task is passed on only if it may be run."""
        name = self.demos.episodes[0].task
        return name if name and is_trusted(name) else None

    @cached_property
    def identity(self) -> dict[str, Any]:
        """All that must stay the same for a checkpoint to belong to this run."""
        options = self.options
        return {
            "method": "bc" if options.no_beta else "sli-bc",
            "task": options.task,
            "seed": options.seed,
            "beta": options.beta,
            "sli": self.inspection.kind,
            "demos": digest(self.demos.episodes),
            **to_plain(self.settings),
            **({"actions": "hand"} if self.has_hand_actions else {}),
            **({"seen": self._seen_fields} if options.cameras else {}),
        }

    @property
    def _seen_fields(self) -> list[str]:
        return [field.name for field in self.demos.episodes[0].layout.fields]

    def open_folder(self) -> RunFolder:
        """Make or find the run's folder, and say what is about to happen there."""
        options = self.options
        task = self.setup.task if isinstance(self.setup, ArmSetup) else None
        task_digest = task.digest if task else ""
        if options.resume:
            folder = _folder_to_resume(options)
            stored = folder.read_config()
            refuse_changes(
                folder, {name: stored.get(name) for name in self.identity}, self.identity
            )
            refuse_edited_task(folder, options.task, stored["task_digest"], task_digest)
        else:
            sources = {"from": str(options.demos.absolute()), "task_digest": task_digest}
            folder = RunFolder.create(options.out, "bc", self.identity | sources)

        self.demos.print_notes()
        others_steps = sum(int((~demo.demonstrated).sum()) for demo in self.demos.episodes)
        if others_steps:
            note = f"Not cloned: {others_steps:,} steps of a policy, from which a person took over."
            print(note, file=sys.stderr)
        demos_task = self.demos.episodes[0].task
        if demos_task and self.task_name is None:
            print(
                f"The demos' task is {printable(demos_task)}, which you have never named, so the "
                "policy will not store it. If you trust it, give it as --task.",
                file=sys.stderr,
            )
        print(f"Cloning {len(self.demos.episodes):,} demos into {folder.path}.", file=sys.stderr)
        return folder


def plan_cloning(options: Bc) -> CloningPlan:
    settings = _settings(options)
    setup = setup_of(options)
    demos = load_seen_demos(options, setup)
    with naming(options.demos):
        inspection = Inspection(demos.episodes, options.sli)
        if np.isnan(inspection.sli).all():
            raise InputError("no action changes within any episode. Give demos that move.")

    # An episode without an SLI never moved, which is no reason to rank it either way.
    betas = np.nan_to_num(inspection.beta)
    trained, _ = split(len(betas), settings.validation_share, options.seed)
    trained_betas = DemoBetas(betas[trained])
    if options.beta is not None:
        choice = trained_betas.given(options.beta)
    elif options.no_beta or np.ptp(trained_betas.betas) == 0:
        choice = NO_BETA
        betas = np.zeros_like(betas)
    else:
        choice = trained_betas.by_records(*inspection.records(trained))
    has_hand_actions = _wants_hand_actions(options, setup)
    arm = _arm_of(options, setup, demos.episodes[0], has_hand_actions)
    if isinstance(settings, CameraCloneSettings) and settings.encoder:
        from arm_core.policy.pretrained import frozen_model  # which imports torch

        frozen_model(settings.encoder, settings.encoded_size)
    return CloningPlan(
        options,
        settings,
        setup,
        demos,
        inspection,
        betas,
        trained_betas,
        choice,
        arm,
        has_hand_actions,
    )


def _wants_hand_actions(options: Bc, setup: Setup | None) -> bool:
    if options.actions:
        return options.actions == "hand"
    if options.resume:
        return _folder_to_resume(options).read_config().get("actions") == "hand"
    return (
        isinstance(setup, ArmSetup) and setup.task is not None and suits_hand_actions(setup.robot)
    )


def _arm_of(
    options: Bc, setup: Setup | None, demo: Episode, has_hand_actions: bool
) -> ArmSetup | None:
    """Hand actions need the arm's kinematics. The demos' joints may name a shipped arm."""
    if setup is None and has_hand_actions:
        arm_name = shipped_arm_with(demo.layout.joints)
        setup = resolve_arm(None, None, arm_name) if arm_name else None
    arm = setup.with_layout(demo.layout) if isinstance(setup, ArmSetup) else None
    if not has_hand_actions:
        return arm
    if arm is None:
        remedy = "Name it with --robot or --task, or leave out --actions."
        raise InputError(f"{options.demos}: hand actions need the arm's profile. {remedy}")
    arm.require_hand()
    wrong = robot_mismatches(demo.layout, arm.robot)
    if wrong:
        remedy = "Leave out --fields, or give --actions joint."
        raise InputError(f"{options.demos}: cannot give hand actions: {'; '.join(wrong)}. {remedy}")
    return arm


def _folder_to_resume(options: Bc) -> RunFolder:
    return RunFolder(options.out) if options.out else RunFolder.newest(_is_cloning_run)


def _is_cloning_run(stored_config: dict[str, Any]) -> bool:
    return "method" in stored_config


def _settings(options: Bc) -> CloneSettings:
    values = read_yaml(options.preset) if options.preset else {}
    if options.encoder and not options.cameras:
        raise InputError("--encoder is for pictures. Give --cameras too, or leave it out.")
    kind = CameraCloneSettings if options.cameras else CloneSettings
    parse(kind, values, options.preset)  # first alone, so that an error names the file
    given = {
        "network": options.network,
        "head": options.head,
        "updates": options.steps,
        "encoder": options.encoder,
    }
    values |= {name: value for name, value in given.items() if value is not None}
    return parse(kind, values, "bc")
