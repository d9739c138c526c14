from typing import Annotated

from pydantic import Field

from stdpnet.experiments.injury import InjurySchedule
from stdpnet.experiments.retraining import Retraining
from stdpnet.fields import Listed, Seed

Counts = Annotated[tuple[Annotated[int, Field(ge=0)], ...], Listed, Field(max_length=100)]


class DecaySettings(InjurySchedule, Retraining):
    retrain: Counts = (5000, 1000, 100, 0)
    """How many images to retrain on after each round. Each is a run of its own."""
    control: Counts = (1000,)
    """Likewise, for runs that only re-estimate batch norm's statistics."""
    repeats: int = Field(5, ge=1, le=1000)
    seed: Seed = 1
    analysed: int | None = None
    """Which of `retrain` gets CKA and PCA; by default the nearest to 1000."""
    cka_images: int = Field(1024, ge=0)
    pca_layer: str | None = None
    """By default, the convolution three quarters of the way up."""
    pca_round: int | None = Field(None, ge=1)
    """By default, the middle one."""
