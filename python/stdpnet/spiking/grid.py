"""The torus: where the inhibitory units sit, and how likely and strong connections are."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from stdpnet import _core
from stdpnet.spiking.config import Config

REFERENCE_SIZE = 100


@dataclass(frozen=True)
class Kernel:
    """p(r) = alpha exp(-2 pi r² / sigma²) + phi"""

    alpha: float
    sigma: float
    phi: float

    def probability(self, distance_squared: NDArray[np.int64]) -> NDArray[np.float64]:
        return np.minimum(1, self.alpha * self._bell(distance_squared) + self.phi)

    def on_torus(self, size: int) -> NDArray[np.float64]:
        """By rows down and columns right from the source."""
        squares = ring_distances(size) ** 2
        return self.probability(squares[:, None] + squares)

    def out_degree(self, size: int) -> float:
        """The mean, ignoring the cap on p, which keeps this instant on any grid."""
        bell = self._bell(ring_distances(size) ** 2).sum() ** 2
        return float(min(self.alpha * (bell - 1) + self.phi * (size**2 - 1), size**2 - 1))

    def _bell(self, distance_squared: NDArray[np.int64]) -> NDArray[np.float64]:
        return np.exp(-2 * np.pi * distance_squared / self.sigma**2)


@dataclass(frozen=True)
class Connectivity:
    """The wiring rule scaled to the grid's size, and what that scaling multiplies P by."""

    excitatory: Kernel
    inhibitory: Kernel
    plastic_factor: float
    inhibitory_factor: float


def connectivity(config: Config) -> Connectivity:
    inhibitory = Kernel(config.alpha_inhibitory, config.sigma_inhibitory, config.phi_inhibitory)
    phi = config.phi_excitatory
    plastic_factor = inhibitory_factor = 1.0
    shrinkage = REFERENCE_SIZE**2 / config.size**2
    if config.scaling == "talk":
        factor = shrinkage ** (1 / 3)
        phi *= factor
        plastic_factor = 1 + (factor - 1) / 2
    elif config.scaling == "constant_degree":
        phi *= shrinkage
        if (out_degree := inhibitory.out_degree(config.size)) > 1e-9:
            inhibitory_factor = inhibitory.out_degree(REFERENCE_SIZE) / out_degree
    excitatory = Kernel(config.alpha_excitatory, config.sigma_excitatory, phi)
    return Connectivity(excitatory, inhibitory, plastic_factor, inhibitory_factor)


def place_inhibitory(config: Config) -> NDArray[np.bool_]:
    """Marks the first distinct cells hit by a Sobol sequence with a seeded digital shift."""
    cells = config.size**2
    wanted = round(config.inhibitory_share * cells)
    shift = (_core.uniforms(config.seed, _core.Purpose.unit_types, 0, 2) * 2**32).astype(np.int64)
    bits = max(wanted, 1).bit_length()
    while True:
        rows, columns = ((sobol_points(bits) ^ shift) * config.size >> 32).T
        hit, first_hit = np.unique(rows * config.size + columns, return_index=True)
        if len(hit) >= wanted:
            inhibitory = np.zeros(cells, bool)
            inhibitory[hit[np.argsort(first_hit)[:wanted]]] = True
            return inhibitory
        bits += 1


def sobol_points(bits: int) -> NDArray[np.int64]:
    """The first 2**bits 2-D points, as 32-bit fractions. SciPy's take a second to import."""
    points = np.zeros((1, 2), np.int64)
    first = second = 1 << 31
    for _ in range(bits):
        points = np.concatenate([points, points[::-1] ^ [first, second]])
        first, second = first >> 1, second ^ second >> 1
    return points


def ring_distances(size: int) -> NDArray[np.int64]:
    return np.minimum(np.arange(size), size - np.arange(size))


def distances_from(position: tuple[float, float], size: int) -> NDArray[np.float64]:
    """From a row and a column to each cell, by the shortest way round the torus."""
    down, right = (abs(np.arange(size) - coordinate) for coordinate in position)
    down, right = np.minimum(down, size - down), np.minimum(right, size - right)
    return np.ravel(np.hypot(down[:, None], right))
