"""What a pattern search looks for. docs/patterns.md explains each setting."""

import math
from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from stdpnet.fields import AnyCase, Milliseconds, Seed, Settings

MOST_JITTER_STEPS = 50


class Search(Settings):
    """Times are held in ms."""

    window: Milliseconds = Field(200, gt=0, le=1000)
    step: Milliseconds = Field(1, ge=0.01)
    jitter: Milliseconds = Field(1, le=5)
    min_spikes: int = Field(3, ge=3, le=5)
    max_spikes: int = Field(4, ge=3, le=5)
    min_repeats: int = Field(5, ge=2, le=10**9)
    test: Annotated[Literal["auto", "analytic", "surrogate", "none"], AnyCase] = "auto"
    alpha: float = Field(0.05, gt=0, lt=1)
    surrogates: int = Field(199, ge=1, le=100_000)
    seed: Seed = 0
    group: bool = True
    core_seconds: float = Field(4 * 3600, ge=1)
    """The budget of work, by an estimate that does not depend on the machine."""
    memory_mb: float = Field(2000, ge=10)

    @model_validator(mode="after")
    def _check_together(self) -> Self:
        if self.min_spikes > self.max_spikes:
            raise ValueError(
                f"min_spikes is above max_spikes ({self.max_spikes}). Raise max_spikes"
            )
        if self.step > self.window:
            raise ValueError("The step is longer than the window")
        if self.jitter_steps > MOST_JITTER_STEPS:
            raise ValueError(f"The jitter may be {MOST_JITTER_STEPS} steps at most. Raise the step")
        if self.test == "surrogate" and self.alpha * (self.surrogates + 1) < 1:
            raise ValueError(
                f"alpha {self.alpha} needs {math.ceil(1 / self.alpha) - 1} surrogates or more"
            )
        return self

    @property
    def window_steps(self) -> int:
        """Delays are shorter than the window."""
        return math.ceil(self.window / self.step - 1e-6)

    @property
    def jitter_steps(self) -> int:
        return math.floor(self.jitter / self.step + 1e-6)

    @property
    def passes(self) -> int:
        """How many data sets may be searched."""
        return 1 + self.surrogates * (self.test in ("auto", "surrogate"))

    def log_hypotheses(self, size: int, units: int) -> float:
        """The Bonferroni factor for patterns of a size. The sizes share alpha equally."""
        sizes = self.max_spikes - self.min_spikes + 1
        return math.log(max(sizes * units * math.comb(units * self.window_steps, size - 1), 1))
