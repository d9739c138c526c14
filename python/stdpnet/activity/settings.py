"""How activity is measured. docs/activity.md explains each setting."""

from typing import Annotated, Any, Self

from pydantic import Field

from stdpnet.fields import Milliseconds, Seed, Settings

Width = Annotated[Milliseconds, Field(ge=0.001)]


class Measuring(Settings):
    """Times are held in ms. A bin that is not given is rounded to whole frames, if any."""

    step: Width = 1
    fano_bin: Width = 100
    correlation_bin: Width = 10
    lag: Width = 100
    segment: Width | None = None
    burst_bin: Width = 20
    burst_factor: float = Field(3, gt=1)
    avalanche_bin: Width | None = None
    avalanche_threshold: int | None = Field(None, ge=0, lt=2**62)
    sample: int = Field(200, ge=2)
    seed: Seed = 0

    @classmethod
    def given(cls, **settings: Any) -> Self:
        """None stands for the default."""
        return cls.checked({name: value for name, value in settings.items() if value is not None})
