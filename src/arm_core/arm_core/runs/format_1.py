"""Read the run configs and the checkpoints of format 1 as those of format 2."""

import re
from typing import Any

type Content = dict[str, Any]

RENAMED_IN_BUFFER = {"after": "next_observations", "worth_cloning": "bc_weight"}


def upgrade_config(config: Content) -> Content:
    """Format 1 did not record the content of a task's file."""
    upgraded = config | {"task_digest": None}
    if isinstance(config.get("demos"), dict):
        upgraded["demos"] = config["demos"] | {"digest_is_of_format_1": True}
    return upgraded


def upgrade_checkpoint(checkpoint: Content) -> Content:
    identity = {
        name: list(value) if isinstance(value, tuple) else value
        for name, value in checkpoint["identity"].items()
    }
    if "cloner" not in checkpoint:
        weights = _trgail_weights(checkpoint["learner"])
        return {"identity": identity, "learner": weights, "history": checkpoint["history"]}
    losses = checkpoint["losses"]
    fit = {
        "weights": _cloner_weights(checkpoint["cloner"]),
        "updates": losses[-1]["steps"],
        "losses": losses,
    }
    return {"identity": identity, "fits": {"cloning": fit}}


def _trgail_weights(old: Content) -> Content:
    """The policy's MLP was called `mean`, and the bounds of its actions were stored."""
    weights = {
        re.sub(r"(policy|averaged)\.mean\.", r"\1.head.", name): values
        for name, values in old.items()
        if not name.endswith(".action_limit")
    }
    if "_extra_state" in weights:
        weights["_extra_state"] = [
            {RENAMED_IN_BUFFER.get(name, name): values for name, values in episode.items()}
            for episode in weights["_extra_state"]
        ]
    return weights


def _cloner_weights(old: Content) -> Content:
    """A single Gaussian was stored as a mixture of one, whose logit had no effect."""
    weights = {name: old[name] for name in old if name not in ("policy.lowest", "policy.highest")}
    if len(weights["policy.log_std"]) > 1:
        return weights
    # The optimiser numbers the parameters in this order, and keeps two moments of each.
    parameters = [name for name in weights if re.match(r"policy\.(log_std|lstm|head)", name)]

    def with_moments(name: str) -> list[str]:
        index = parameters.index(name)
        return [name, f"optimiser.state_{index}_0", f"optimiser.state_{index}_1"]

    for name in with_moments("policy.log_std"):
        weights[name] = weights[name][0]
    output_weight, output_bias = parameters[-2:]
    for name in with_moments(output_weight) + with_moments(output_bias):
        weights[name] = weights[name][1:]
    return weights
