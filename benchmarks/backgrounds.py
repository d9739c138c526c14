"""Pattern-free spike trains of six kinds, and planting a pattern in them. Times are in ms."""

from collections.abc import Callable

import numpy as np

from stdpnet import SpikeTrains

Generator = np.random.Generator
type Trains = list[np.ndarray]

RATE = 0.01
PLANTED_UNITS = (5, 9, 4, 2)
PLANTED_DELAYS = (13, 53, 109)


def poisson(generator: Generator, units: int, length: int, rate: float = RATE) -> Trains:
    return [generator.uniform(0, length, generator.poisson(rate * length)) for _ in range(units)]


def gamma(generator: Generator, units: int, length: int) -> Trains:
    """Regular firing, with a CV of 0.35."""
    intervals = generator.gamma(8, 1 / RATE / 8, (units, int(1.5 * RATE * length) + 50))
    return list(intervals.cumsum(axis=1) - 2000)


def bursty(generator: Generator, units: int, length: int) -> Trains:
    """Bursts of 1 to 7 spikes, 3 to 8 ms apart."""
    trains = []
    for onsets in poisson(generator, units, length, RATE / 4):
        spikes = onsets[:, None] + generator.uniform(3, 8, (len(onsets), 7)).cumsum(axis=1)
        trains.append(spikes[np.arange(7) < generator.integers(1, 8, (len(onsets), 1))])
    return trains


def comodulated(generator: Generator, units: int, length: int) -> Trains:
    """One log-normal rate for all, correlated over about 100 ms, with a CV of 0.8."""
    bell = np.exp(-0.5 * (np.arange(-200, 201) / 50) ** 2)
    drive = np.convolve(generator.normal(size=length), bell / np.linalg.norm(bell), "same")
    return _following(generator, units, np.exp(0.7 * drive))


def coupled(generator: Generator, units: int, length: int) -> Trains:
    """In pairs, of which the second follows 30% of the first's spikes by 2 to 20 ms, ±1 ms."""
    trains = []
    for leader, own in zip(
        poisson(generator, units // 2, length),
        poisson(generator, units // 2, length, 0.7 * RATE),
        strict=True,
    ):
        echoed = leader[generator.random(len(leader)) < 0.3] + generator.integers(2, 21)
        trains += [leader, np.append(own, echoed + generator.uniform(-1, 1, len(echoed)))]
    return trains


def locked(generator: Generator, units: int, length: int) -> Trains:
    """Every 2 s, all rates jump to five times their baseline for 200 ms."""
    return _following(generator, units, np.where(np.arange(length) % 2000 < 200, 5.0, 1.0))


def _following(generator: Generator, units: int, profile: np.ndarray) -> Trains:
    clock = np.append(0, profile.cumsum()) / profile.mean()
    return [
        np.interp(train, clock, np.arange(len(clock)))
        for train in poisson(generator, units, len(profile))
    ]


KINDS: dict[str, Callable[[Generator, int, int], Trains]] = {
    kind.__name__: kind for kind in (poisson, gamma, bursty, comodulated, coupled, locked)
}


def make(
    kind: str,
    seed: int,
    units: int = 30,
    seconds: int = 60,
    repeats: int = 0,
    jitter: float = 1,
) -> SpikeTrains:
    """`repeats` of the planted quadruplet are added at random, with ±`jitter` in each delay."""
    generator, length = np.random.default_rng([seed, list(KINDS).index(kind)]), 1000 * seconds
    trains = KINDS[kind](generator, units, length)
    onsets = generator.uniform(0, length - 200, repeats)
    for unit, delay in zip(PLANTED_UNITS, (0, *PLANTED_DELAYS), strict=True):
        strayed = generator.uniform(-jitter, jitter, repeats) * (delay > 0)
        trains[unit] = np.append(trains[unit], onsets + delay + strayed)
    times, ids = np.concatenate(trains), np.repeat(np.arange(units), list(map(len, trains)))
    inside = (times >= 0) & (times < length)
    return SpikeTrains.from_arrays(times[inside], ids[inside], "ms")


def is_planted(pattern: object) -> bool:
    return pattern.units == PLANTED_UNITS and np.allclose(pattern.delays_ms, PLANTED_DELAYS, atol=1)


def with_sequence(
    seed: int, members: int, missing: float, repeats: int = 60, kind: str = "poisson"
) -> tuple[SpikeTrains, np.ndarray, np.ndarray]:
    """A sequence among 40 units over 60 s, and its units and delays.

    Its members are 3 to 20 ms apart. Each strays by up to 1 ms, and is `missing` that often.
    """
    generator, background = np.random.default_rng([seed, members]), make(kind, seed, units=40)
    units = generator.permutation(40)[:members]
    delays = np.append(0, generator.uniform(3, 20, members - 1).cumsum())
    times = generator.uniform(0, 59_000, (repeats, 1)) + delays
    times += generator.uniform(-1, 1, times.shape)
    fired = generator.random(times.shape) >= missing
    ids = np.append(background.units, np.broadcast_to(units, times.shape)[fired])
    return (
        SpikeTrains.from_arrays(np.append(background.times, times[fired]), ids, "ms"),
        units,
        delays,
    )
