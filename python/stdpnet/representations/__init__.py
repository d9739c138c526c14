"""How a population represents its stimuli. Responses are trials × units, from any source."""

from stdpnet.representations.alignment import Alignment, cka, gram
from stdpnet.representations.components import pca
from stdpnet.representations.decoding import cross_decode, decode
from stdpnet.representations.drift import drift_index, readout_share
from stdpnet.representations.selectivity import selectivity, tuning, tuning_change

__all__ = [
    "Alignment",
    "cka",
    "cross_decode",
    "decode",
    "drift_index",
    "gram",
    "pca",
    "readout_share",
    "selectivity",
    "tuning",
    "tuning_change",
]
