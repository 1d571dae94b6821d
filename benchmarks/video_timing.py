"""What both sides of `video_results.py` share: the steps to load, and how loading is timed."""

import time
import zlib

import numpy as np

BATCH = 64
SHUFFLED_STEPS = 10 * BATCH


def shuffled_steps(count):
    return np.random.default_rng(0).permutation(count)[:SHUFFLED_STEPS]


def batches(steps):
    return np.split(steps, range(BATCH, len(steps), BATCH))


def timed(loader):
    """`loader` yields a camera, some steps and their pictures. Their checksums are not timed."""
    checksums = {}
    wall = 0
    cpu = 0
    while True:
        wall -= time.perf_counter()
        cpu -= time.process_time()
        loaded = next(loader, None)
        wall += time.perf_counter()
        cpu += time.process_time()
        if loaded is None:
            return {"wall": wall, "cpu": cpu, "checksums": checksums}
        camera, steps, pictures = loaded
        for step, picture in zip(steps, pictures, strict=True):
            name = f"{camera.rpartition('.')[2]} {step}"
            checksums[name] = zlib.crc32(np.ascontiguousarray(picture))
