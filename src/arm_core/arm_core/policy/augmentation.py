"""Random changes to pictures (N, size, size, 3), which keep a few from being learned by heart."""

import torch
from torch import Tensor

MOST_SHIFT = 2  # pixels
CONTRAST_SPREAD = 0.1
BRIGHTNESS_SPREAD = 0.2  # in the units of normalised pictures


def shift(pictures: Tensor, generator: torch.Generator, most: int = MOST_SHIFT) -> Tensor:
    """Each by its own whole pixels, with the edge repeated."""
    count, size, _, channels = pictures.shape
    device = pictures.device
    margin = (-1, -1, most, -1)
    left = pictures[:, :, :1].expand(margin)
    right = pictures[:, :, -1:].expand(margin)
    padded = torch.cat([left, pictures, right], dim=2)

    down, across = torch.randint(2 * most + 1, (2, count, 1), generator=generator, device=device)
    rows = (torch.arange(size, device=device) + down - most).clamp(0, size - 1)
    rows += size * torch.arange(count, device=device)[:, None]
    # Copying whole rows is many times faster than indexing each pixel.
    row_from_each_pixel = padded.view(-1).unfold(0, size * channels, channels)
    first_pixels = rows * padded.shape[2] + across
    return row_from_each_pixel.index_select(0, first_pixels.view(-1)).view(pictures.shape)


def recolour(pictures: Tensor, generator: torch.Generator) -> Tensor:
    """Each channel of each normalised picture gets its own contrast and brightness, in place."""
    count, size, _, channels = pictures.shape
    draws = torch.randn((2, count, 1, channels), generator=generator, device=pictures.device)
    contrast, brightness = draws.repeat(1, 1, 1, size)
    rows = pictures.reshape(count, size, -1)
    rows.mul_(1 + CONTRAST_SPREAD * contrast).add_(BRIGHTNESS_SPREAD * brightness)
    return rows.view(pictures.shape)
