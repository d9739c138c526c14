"""2 × 2 max pooling and the residual sum."""

from stdpnet.ann.kernels.jit import Floats, helper, parallel_kernel, prange
from stdpnet.ann.kernels.lanes import LANES, if_above, load, splat, store
from stdpnet.ann.kernels.signal import Signal, activate, activation_of


@helper
def _pool_image(z: Floats, scale: Floats, g: Floats, out: Floats) -> None:
    """Puts the winners in `out` or, given their gradient g, that in the winners' places."""
    zero = splat(0)
    for y in range(0, z.shape[0] - 1, 2):
        for x in range(0, z.shape[1] - 1, 2):
            for c in range(0, z.shape[2], LANES):
                sign = if_above(zero, load(scale, (c,)), splat(-1), splat(1))
                nw, ne = load(z, (y, x, c)) * sign, load(z, (y, x + 1, c)) * sign
                sw, se = load(z, (y + 1, x, c)) * sign, load(z, (y + 1, x + 1, c)) * sign
                north, south = if_above(ne, nw, ne, nw), if_above(se, sw, se, sw)
                at = (y // 2, x // 2, c)
                if not g.size:
                    store(out, at, if_above(south, north, south, north) * sign)
                    continue
                upper = if_above(south, north, zero, load(g, at))
                lower = if_above(south, north, load(g, at), zero)
                store(out, (y, x, c), if_above(ne, nw, zero, upper))
                store(out, (y, x + 1, c), if_above(ne, nw, upper, zero))
                store(out, (y + 1, x, c), if_above(se, sw, zero, lower))
                store(out, (y + 1, x + 1, c), if_above(se, sw, lower, zero))


@parallel_kernel
def pool(z: Floats, scale: Floats, g: Floats, out: Floats) -> None:
    """Pools ahead of the batch norm and ReLU, which are monotonic and so can stay pending.

    With g empty, this is the forward pass.
    """
    for image in prange(len(z)):
        _pool_image(z[image], scale, g[image], out[image])


@helper
def _add_image(image: int, a: Signal, b: Signal, out: Floats) -> None:
    for y in range(out.shape[1]):
        for c in range(0, out.shape[3], LANES):
            of_a, of_b = activation_of(a, c), activation_of(b, c)
            for x in range(out.shape[2]):
                at = (image, y, x, c)
                total = activate(load(a.values, at), of_a) + activate(load(b.values, at), of_b)
                store(out, at, total)


@parallel_kernel
def add(a: Signal, b: Signal, out: Floats) -> None:
    for image in prange(len(out)):
        _add_image(image, a, b, out)
