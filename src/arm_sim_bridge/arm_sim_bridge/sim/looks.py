"""Give each simulated arm's scene a look of its own: light, colours and textures."""

import colorsys

import mujoco
import numpy as np

from arm_core.rollouts.variation import Variation, random_directions
from arm_core.support.arrays import Array
from arm_sim_bridge.sim.shots import Look
from arm_sim_bridge.sim.textures import add_textures

FLOOR = "floor_look"
FLOOR_DEPTH = 0.7  # m below the table
FLOOR_COLOUR = (0.55, 0.57, 0.6, 1)
BACKDROP_COLOUR = (0.8, 0.84, 0.88, 1)
LIGHT_DIRECTION = np.array([-0.3, 0.2, -0.93])
AMBIENT = 0.45
DIFFUSE = 0.5
SATURATIONS = (0.0, 0.7)
BRIGHTNESSES = (0.3, 1.0)


def add_surroundings(scene: mujoco.MjSpec, variation: Variation) -> list[str]:
    """A floor, and the variation's textures. Returns the names of their materials."""
    table = scene.geom("table")
    scene.worldbody.add_geom(
        name=FLOOR,
        type=mujoco.mjtGeom.mjGEOM_PLANE,
        pos=(0, 0, (table.pos[2] if table else 0) - FLOOR_DEPTH),
        size=(4, 4, 1),
        rgba=FLOOR_COLOUR,
    )
    return [
        name for texture in sorted(set(variation.textures)) for name in add_textures(scene, texture)
    ]


class Looks:
    def __init__(self, model: mujoco.MjModel, variation: Variation, materials: list[str]) -> None:
        self._model = model
        self._variation = variation
        self._materials = [model.material(name).id for name in materials]
        self._surfaces = np.flatnonzero(model.geom_type == mujoco.mjtGeom.mjGEOM_PLANE)
        self._is_scenery = model.body_rootid[model.geom_bodyid] == model.body("hand").rootid
        self._is_scenery[self._surfaces] = True

    def draw(self, rng: np.random.Generator) -> Look:
        materials = self._model.geom_matid.copy()
        if self._materials:
            materials[self._surfaces] = rng.choice(self._materials, len(self._surfaces))
        backdrop = self._repaint(np.array(BACKDROP_COLOUR), rng)
        return Look(self._draw_colours(rng), materials, backdrop, *self._draw_light(rng))

    def _draw_colours(self, rng: np.random.Generator) -> Array:
        """Parts that had one colour still share one."""
        colours = self._model.geom_rgba.copy()
        for parts, change in ((self._is_scenery, self._repaint), (~self._is_scenery, self._tint)):
            own, indices = np.unique(colours[parts], axis=0, return_inverse=True)
            changed = np.reshape([change(colour, rng) for colour in own], (-1, 4))
            colours[parts] = changed[indices.ravel()]
        return colours

    def _repaint(self, rgba: Array, rng: np.random.Generator) -> Array:
        hue = self._draw("scene_hue", rng) / 360
        paint = colorsys.hsv_to_rgb(hue, rng.uniform(*SATURATIONS), rng.uniform(*BRIGHTNESSES))
        share = self._draw("scene_colour", rng)
        return np.r_[(1 - share) * rgba[:3] + share * np.array(paint), rgba[3]]

    def _tint(self, rgba: Array, rng: np.random.Generator) -> Array:
        hue, saturation, brightness = colorsys.rgb_to_hsv(*rgba[:3].tolist())
        hue += self._draw("object_hue", rng) / 360 * rng.choice([-1, 1])
        return np.r_[colorsys.hsv_to_rgb(hue % 1, saturation, brightness), rgba[3]]

    def _draw_light(self, rng: np.random.Generator) -> tuple[Array, Array, Array]:
        """Its direction, and its ambient and diffuse colours."""
        change = self._draw("light_change", rng)
        direction = LIGHT_DIRECTION + 0.9 * change * random_directions(rng, 1)[0]
        tint = 1 + 0.15 * change * rng.uniform(-1, 1, 3)
        ambient, diffuse = 1 + 0.5 * change * rng.uniform(-1, 1, 2)
        direction /= np.linalg.norm(direction)
        return direction, AMBIENT * ambient * tint, DIFFUSE * diffuse * tint

    def _draw(self, name: str, rng: np.random.Generator) -> float:
        return float(self._variation.draw(name, rng, 1)[0])
