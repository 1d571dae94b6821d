"""Numbers with bounds, which `settings_files.parse` checks."""

from typing import Annotated

from pydantic import Field

MAX_ARMS = 16_384

Share = Annotated[float, Field(ge=0, le=1)]
Positive = Annotated[float, Field(gt=0, allow_inf_nan=False)]
NonNegative = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Count = Annotated[int, Field(ge=1)]
Batch = Annotated[int, Field(ge=1, le=65_536)]
Width = Annotated[int, Field(ge=1, le=4096)]
Layers = Annotated[tuple[Width, ...], Field(max_length=16)]
