"""Jobs on camera photographs, in which no scene holds the taught pixels.

Each function takes the data folder, which docs/benchmarks.md describes, and a random generator.
"""

import functools
import itertools
import json

import numpy as np
from PIL import Image

from tools.accuracy.jobs import Job, Target, Taught, centre_of, mapped


def _read(path):
    return np.asarray(Image.open(path))


def _truth(folder, name="truth.json"):
    return json.loads((folder / name).read_text("utf-8"))


def _points(pairs):
    return np.reshape(pairs, (-1, 2)) @ [1, 1j]


def _piece(image, left, top, width, height):
    return np.asarray(Image.fromarray(image).crop((left, top, left + width, top + height)))


def _centred(image, label):
    return Taught(image, label, np.array([centre_of(image)]))


def _ends(centre, angle, arm, symmetry=360):
    """The ends of an axis through a part, in each of the ways that it fits on itself."""
    turns = np.exp(-1j * np.radians(angle + np.arange(0, 360, symmetry)))
    return tuple(centre + turn * np.array([-arm, arm]) for turn in turns)


def screws(data, rng, n_taught=1):
    """Other screws of the taught kind, whose thread and highlights lie another way."""
    folder = data / "field/screws"
    photographs = [(_read(folder / name), _points(ends)) for name, ends in _truth(folder).items()]
    for _ in range(6):
        drawn = [photographs[n] for n in rng.choice(len(photographs), n_taught + 25, replace=False)]
        yield Job(
            [Taught(image, "screw", ends) for image, ends in drawn[:n_taught]],
            [(image, [Target("screw", (ends,), 10, 3)]) for image, ends in drawn[n_taught:]],
        )


def chips(data, rng):
    """Electronic parts that a nozzle turns. Half of the kinds are strangers."""
    folder = data / "field/chips"
    frames = [(_read(folder / name), facts) for name, facts in _truth(folder).items()]
    kinds = rng.permutation(sorted({facts["part"] for _, facts in frames}))
    for angle, known in zip((0, 90), np.array_split(kinds, 2), strict=True):
        job = Job([], [])
        for image, facts in frames:
            kind, box = facts["part"], facts["box"]
            ends = _ends(complex(*facts["centre"]), facts["angle"], 40, facts["symmetry"])
            if facts["angle"] != angle:
                job.scenes.append((image, [Target(kind, ends, 6, 4)] if kind in known else []))
            elif kind in known:
                job.taught.append(Taught(_piece(image, *box), kind, ends[0] - complex(*box[:2])))
        yield job


def loose(data, rng):
    """Parts to be counted on paper. The truth gives the fewest and the most of each kind."""
    truth = _truth(folder := data / "field/loose")
    job = Job([], [])
    for kind, (name, *box) in truth.pop("teach").items():
        job.taught.append(_centred(_piece(_read(folder / name), *box), kind))
        truth.pop(name, None)
    for name, counts in truth.items():
        targets = []
        for kind, (fewest, most) in counts.items():
            targets += [Target(kind)] * fewest + [Target(kind, optional=True)] * (most - fewest)
        job.scenes.append((_read(folder / name), targets))
    yield job


def holes(data, rng):
    """Sprocket holes in tape, with something else behind each."""
    job = Job([_centred(_read((folder := data / "field/holes") / "hole.png"), "hole")], [])
    for name, seen in _truth(folder).items():
        targets = [Target("hole", (_points(at),), 6, optional=not clear) for *at, clear in seen]
        job.scenes.append((_read(folder / name), targets))
    yield job


def heads(data, rng):
    """Shiny screw heads in four holes of a board. A file's name has a 1 for each full one."""
    folder, places = data / "field/heads", (135 + 195j, 435 + 195j, 135 + 555j, 450 + 555j)
    job = Job([_centred(_read(path), "head") for path in sorted(folder.glob("head-*.png"))], [])
    for path in sorted(folder.glob("*.jpg")):
        filled = itertools.compress(places, map(int, path.stem[-4:]))
        job.scenes.append((_read(path), [Target("head", (np.array([at]),), 140) for at in filled]))
    yield job


def letters(data, rng):
    """A page in a stamped font, some of whose letters are parts of others."""
    folder = data / "field/letters"
    taught = [_centred(_read(path), path.stem) for path in sorted(folder.glob("?.jpg"))]
    targets = [Target(letter, (_points(at),), 8) for letter, *at in _truth(folder)["page.jpg"]]
    yield Job(taught, [(_read(folder / "page.jpg"), targets)], {"angle_range": (-20, 20)})


def parts(data, rng):
    """Back-lit and front-lit machine parts. Those cut by the border have no label."""
    for case in _truth(folder := data / "parts", "poses.json"):
        image = _read(folder / case["template"])
        job = Job([Taught(image, "part", _ends(centre_of(image), 0, 20)[0])], [])
        for name, poses in case["scenes"].items():
            places = [_ends(complex(x, y), angle, 20, case["symmetry"]) for x, y, angle in poses]
            targets = [Target("part", each, *case["tolerance"]) for each in places]
            job.scenes.append((_read(folder / name), targets))
        yield job


def cards(data, rng):
    """Overlapping playing cards from a hand-held camera. A label is a rank, in any suit."""
    deck = sorted((folder := data / "field/cards").glob("deck/*.png"))
    taught = [_centred(_read(path), path.stem.split("-")[0]) for path in deck]
    job = Job(taught, [], {"scale_range": (0.5, 2), "max_tilt": 45})
    for name, boxes in _truth(folder).items():
        spans = [(rank, *_points(box)) for rank, *box in boxes]
        targets = [Target(rank, (np.array([a + b]) / 2,), abs(a - b) / 3) for rank, a, b in spans]
        job.scenes.append((_read(folder / name), targets))
    yield job


def desk(data, rng):
    """Plain solids on a crowded desk: boxes from the 50 "ask" frames, sought in the 100 others."""
    job = Job([], [], {"scale_range": (0.8, 1.25), "angle_range": (-45, 45)})
    for name, objects in _truth(folder := data / "field/desk").items():
        frame, targets = _read(folder / name), []
        for label, x, y, width, height, in_view in objects:
            middle = np.array([complex(x + width / 2, y + height / 2)])
            targets.append(
                Target(label, (middle,), abs(width * height) ** 0.5 / 3, optional=in_view < 0.7)
            )
            if name.startswith("ask") and in_view >= 0.85 and min(x, y) >= 4:
                box = frame[y - 4 : y + height + 4, x - 4 : x + width + 4]
                job.taught.append(_centred(box, label))
        job.scenes.extend([] if name.startswith("ask") else [(frame, targets)])
    yield job


def _in_range(corners, places, max_tilt, scale_range):
    own, seen = (
        np.c_[each.real, each.imag] for each in (corners - corners.mean(), places - places.mean())
    )
    longest, shortest = np.linalg.svd(np.linalg.lstsq(own, seen)[0])[1]
    return scale_range[0] <= longest <= scale_range[1] and shortest >= longest * np.cos(
        np.radians(max_tilt)
    )


def sequence(name, side, options, data, rng):
    """Squares of an Oxford sequence's first frame, sought in its others and in another scene."""
    folder = data / "field/planes"
    first, *later = (_read(path) for path in sorted(folder.glob(f"{name}-?.jpg")))
    maps = _truth(folder)[name]["maps"]
    elsewhere = _read(folder / ("leuven-1.jpg" if name == "graf" else "graf-1.jpg"))
    corners, n_jobs = (side - 1) * np.array([0, 1, 1 + 1j, 1j]), 0
    while n_jobs < 10:
        top, left = rng.integers(side // 2, np.subtract(first.shape[:2], 1.5 * side)).tolist()
        if (square := _piece(first, left, top, side, side)).std(axis=(0, 1)).min() < 20:
            continue
        places = [mapped(matrix, corners + complex(left, top)) for matrix in maps]
        scenes = [(elsewhere, [])]
        for frame, at in zip(later, places, strict=True):
            pixels = np.array([at.imag, at.real]).T
            whole = ((pixels >= 0) & (pixels < frame.shape[:2])).all()
            is_due = whole and ("max_tilt" not in options or _in_range(corners, at, **options))
            scenes.append((frame, [Target(name, (at,), 5, 3, optional=not is_due)]))
        n_jobs += 1
        yield Job([Taught(square, name, corners)], scenes, options)


SETS = {
    "Screws, from one": screws,
    "Screws, from five": functools.partial(screws, n_taught=5),
    "Chips on a nozzle": chips,
    "Loose parts": loose,
    "Sprocket holes": holes,
    "Screw heads, from three": heads,
    "Stamped letters": letters,
    "Machine parts": parts,
    "Fading light": functools.partial(sequence, "leuven", 128, {}),
    "Growing blur": functools.partial(sequence, "bikes", 128, {}),
    "Zoom to 0.35": functools.partial(sequence, "boat", 200, {"scale_range": (0.3, 1)}),
    "Tilt to 70 degrees": functools.partial(
        sequence, "graf", 140, {"scale_range": (0.7, 1.6), "max_tilt": 70}
    ),
    "Hand-held cards": cards,
    "Solids on a desk": desk,
}
BEYOND_RIGID = list(SETS)[-3:]  # no job for an edge matcher


def jobs(name, data, seed=0):
    return SETS[name](data, np.random.default_rng(seed))
