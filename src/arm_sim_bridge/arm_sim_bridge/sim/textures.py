"""Grey patterns for the table and the floor. A surface's colour is multiplied by its pattern."""

import mujoco
import numpy as np

from arm_core.rollouts.variation import Texture
from arm_core.support.arrays import Array

SIDE = 64  # pixels
VARIANTS = 24  # of each pattern
SPANS = (0.15, 0.8)  # m, after which a pattern repeats
CONTRASTS = (0.15, 0.6)


def add_textures(scene: mujoco.MjSpec, texture: Texture) -> list[str]:
    """Returns the names of the materials. They are the same in every scene."""
    rng = np.random.default_rng(list(texture.encode()))
    names = [f"{texture}_look_{variant}" for variant in range(VARIANTS)]
    for name in names:
        grey = 1 - rng.uniform(*CONTRASTS) * _pattern(texture, rng)
        pixels = np.repeat(255 * grey[..., None], 3, axis=2).astype(np.uint8)
        flat = mujoco.mjtTexture.mjTEXTURE_2D
        scene.add_texture(name=name, type=flat, width=SIDE, height=SIDE).data = pixels.tobytes()
        repeats = 2 / rng.uniform(*SPANS)
        material = scene.add_material(name=name, texuniform=True, texrepeat=(repeats, repeats))
        material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = name
    return names


def _pattern(texture: Texture, rng: np.random.Generator) -> Array:
    """(SIDE, SIDE) from 0 to 1, whose opposite edges meet."""
    x, y = np.mgrid[:SIDE, :SIDE] / SIDE
    cells = rng.choice([2, 4])
    across = rng.integers(1, 4) * x + rng.integers(-3, 4) * y
    if rng.random() < 0.5:
        across = across.T
    in_cell_x = x * cells % 1
    in_cell_y = y * cells % 1
    match texture:
        case "plain":
            return np.zeros_like(x)
        case "checks":
            return (in_cell_x < 0.5) ^ (in_cell_y < 0.5)
        case "stripes":
            return across % 1 < rng.uniform(0.2, 0.8)
        case "clouds":
            return _clouds(rng, rng.uniform(0.5, 2))
        case "dots":
            return np.hypot(in_cell_x - 0.5, in_cell_y - 0.5) < rng.uniform(0.15, 0.35)
        case "tiles":
            return np.minimum(in_cell_x, in_cell_y) < 0.125
        case "wood":
            return (2 * across + 2 * _clouds(rng, 3)) % 1


def _clouds(rng: np.random.Generator, smoothness: float) -> Array:
    """Noise whose amplitude falls with this power of the frequency."""
    frequencies = np.fft.fftfreq(SIDE, 1 / SIDE)
    radius = np.hypot(*np.meshgrid(frequencies, frequencies)).clip(1)
    noise = np.fft.ifft2(np.fft.fft2(rng.normal(size=(SIDE, SIDE))) / radius**smoothness).real
    return (noise - noise.min()) / np.ptp(noise)
