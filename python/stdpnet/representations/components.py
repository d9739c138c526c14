"""Principal components."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stdpnet.errors import InputError
from stdpnet.representations.trials import Matrix, as_responses


class Components(NamedTuple):
    scores: Matrix
    """Trials by components."""
    explained: Matrix
    """Each component's share of the variance."""


def pca(responses: ArrayLike, components: int = 2) -> Components:
    from sklearn.decomposition import PCA

    matrix = as_responses(responses)
    if not 1 <= components <= min(matrix.shape):
        raise InputError(
            f"These responses have 1 to {min(matrix.shape)} components, not {components}."
        )
    matrix = matrix - matrix[0]
    if not (size := np.abs(matrix).max()):
        return Components(np.zeros((len(matrix), components)), np.full(components, np.nan))
    matrix /= size
    fit = PCA(components, copy=False, random_state=0)
    return Components(fit.fit_transform(matrix) * size, fit.explained_variance_ratio_)
