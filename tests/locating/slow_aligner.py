"""The twin of `refine`: the same model of light and the same weights, in plain NumPy and SciPy."""

import numpy as np
from scipy import linalg, ndimage

from fastrec.locating import tuning
from fastrec.locating.appearance import UNIT

# The generators of shift, turn, zoom, stretch, shear and perspective.
GENERATORS = np.zeros((8, 3, 3))
GENERATORS[[0, 1, 6, 7], [0, 1, 2, 2], [2, 2, 0, 1]] = 1
GENERATORS[2:6, :2, :2] = [[0, 1], [-1, 0]], [[1, 0], [0, 1]], [[1, 0], [0, -1]], [[0, 1], [1, 0]]


def mapped(matrix, points):
    x, y, w = matrix @ [points.real, points.imag, np.ones(len(points))]
    return (x + 1j * y) / w


def sampled(image, points):
    """Catmull-Rom interpolation, as a sum over 4x4 pixels."""
    total, corner = 0, np.floor(points.real) + 1j * np.floor(points.imag)
    for dy, dx in np.ndindex(4, 4):
        pixel = corner + complex(dx - 1, dy - 1)
        gaps = np.abs([(points - pixel).real, (points - pixel).imag])
        near, far = np.polyval([1.5, -2.5, 0, 1], gaps), np.polyval([-0.5, 2.5, -4, 2], gaps)
        values = ndimage.map_coordinates(image, [pixel.imag, pixel.real], order=0)
        total += np.where(gaps < 1, near, far).prod(axis=0) * values
    return total


def aligned(layers, image, noise, matrix, n_free, n_iterations=25):
    """The matrix that fits a layer of step one to an image, starting from one nearby."""
    layout = layers.layouts[0]
    blocks = layers.blocks[0, : layout["n_patches"] * layout["patch_blocks"]]
    p = {name: blocks[name].ravel() / UNIT for name in blocks.dtype.names}
    at = UNIT * (p["column"] + 1j * p["row"]) + complex(layout["zero_x"], layout["zero_y"])
    outward, slope = p["ground_x"] + 1j * p["ground_y"], p["slope_x"] + 1j * p["slope_y"]
    probes = at + tuning.GROUND_PROBE * np.exp(1j * np.angle(outward))
    own = p["grey"] - p["ground"] * p["taught_ground"]
    lights = np.column_stack([own, 1 - p["ground"], own * at.real, own * at.imag, p["curve"]])
    moves = [(mapped(linalg.expm(1e-7 * each), at) - at) / 1e-7 for each in GENERATORS[:n_free]]

    def by_patch(values):
        trust = p["trust"].reshape(layout["n_patches"], -1)
        return np.average(values.reshape(trust.shape), 1, trust).repeat(trust.shape[1])

    def variance(values):
        return by_patch(values**2) - by_patch(values) ** 2

    light = None
    for _ in range(n_iterations):
        seen, outside = (sampled(image, mapped(matrix, each)) for each in (at, probes))
        if light is None:
            light = np.linalg.lstsq(lights, seen - p["ground"] * outside)[0]
        errors = seen - p["ground"] * outside - lights @ light
        gain = light[0] + light[2] * at.real + light[3] * at.imag
        change = (outside - gain * p["taught_ground"] - light[1]) * (p["ground"] > 0)
        spread = variance(seen) + variance(seen - errors) + tuning.FIT_NOISE * noise**2
        say, squared = (1 - variance(errors) / spread).clip(0), by_patch(errors**2)
        floored, typical = squared + tuning.NOISE_SHARE * noise**2, np.inf
        for _ in range(tuning.TYPICAL_ROUNDS):
            weights = p["trust"] * (say / (1 + floored / (2 * typical))) ** 2
            typical = np.average(floored, weights=weights)
        doubt = (1 - tuning.OWN_VARIANCE) * typical + tuning.OWN_VARIANCE * squared
        doubt += tuning.GROUND_DOUBT * np.abs(outward * change) ** 2
        roots = np.sqrt(p["trust"] / doubt) * say / (1 + errors**2 / (doubt * tuning.OUTLIER**2))
        gradient = gain * slope + change * outward
        rows = np.column_stack([lights, *(-(gradient.conj() * move).real for move in moves)])
        step = np.linalg.lstsq(rows * roots[:, None], errors * roots)[0]
        light = light + step[:5]
        matrix = matrix @ linalg.expm(np.tensordot(step[5:], GENERATORS[:n_free], 1))
    return matrix / matrix[2, 2]
