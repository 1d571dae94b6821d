"""Where presets lie."""

from pathlib import Path

from arm_core.support.lookup import shipped_or_own

PRESETS = Path(__file__).parents[1] / "presets"


def preset_path(preset: str, beside: Path = Path()) -> Path:
    return shipped_or_own(preset, PRESETS, beside, "preset or file")
