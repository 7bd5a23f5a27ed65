"""The library's calls."""

from functools import partial

import numpy as np
import tifffile

import fastrec
from fastrec import Calibration, Locator, Recognizer, drawing
from fastrec.hmm import GaussianHMM, HMMBank, wavelet_sequence
from fastrec.synthetic import sample_print, sample_solid
from tools.survey import material
from tools.survey.material import PART, scene_of, taught, tinted, turntable
from tools.survey.measuring import Case

PIXELS = {
    "grey": lambda grey: grey,
    "colour": tinted,
    "uint16": lambda grey: grey * np.uint16(16),
    "float64": lambda grey: grey / 255,
}
OPTIONS = [
    {"angle_range": (-15, 15)},
    {"scale_range": (0.7, 1.4)},
    {"max_tilt": 45},
    {"polarity": "any"},
    {"region": (300, 200, 200, 200)},
]


def _teach_part(maker, megapixels):
    return partial(maker().fit, [PART.zoomed(1e3 * megapixels**0.5 / 128).image], [0])


def _search(megapixels, cutout=PART, pixels="grey", call=Locator.locate, **options):
    locator = Locator().fit([PIXELS[pixels](cutout.image)], [0])
    return partial(call, locator, PIXELS[pixels](scene_of(cutout, megapixels)), **options)


def _paper_search(megapixels):
    return partial(Locator.paper().fit([PART.image], [0]).locate, scene_of(PART, megapixels, None))


def _about_matches(call, megapixels):
    search = _search(megapixels)
    return partial(call, *search.args, search())


def _likelihoods(maker, count):
    locator, scene = maker().fit([PART.image], [0]), scene_of(PART, 0.1, None)
    return partial(locator.likelihoods, scene, [(180, 130, n) for n in range(count)])


def locating(_):
    on_scenes = partial(Case, size=0.5, unit="MP")
    yield Case("Teach a part", partial(_teach_part, Locator), 0.016, "MP")
    yield Case("Teach a part, paper", partial(_teach_part, Locator.paper), 0.016, "MP")
    yield Case("128 px part, small scene", _search, 0.05, "MP")
    for name in PIXELS:
        yield on_scenes(f"128 px part, {name}", partial(_search, pixels=name))
    yield Case("128 px part, large scene", _search, 5, "MP", least=1)
    for options in OPTIONS:
        yield on_scenes(f"With `{next(iter(options))}`", partial(_search, **options))
    for side in 16, 24, 48, 500:
        yield on_scenes(f"{side} px part", partial(_search, cutout=PART.zoomed(side / 128)))
    yield on_scenes("48 px ring", partial(_search, cutout=material.ring(48)))
    yield on_scenes("120 px grille", partial(_search, cutout=material.grille(120)))
    yield on_scenes("Paper", _paper_search)
    yield on_scenes("`near_misses`", partial(_search, call=Locator.near_misses))
    yield on_scenes("`edges`", partial(_about_matches, Locator.edges))
    yield Case("`likelihoods`", partial(_likelihoods, Locator), 1000, "poses")
    yield Case("`likelihoods`, paper", partial(_likelihoods, Locator.paper), 1000, "poses")


def _identify(megapixels, maker=Recognizer, pixels="grey", ground=None, call=Recognizer.identify):
    def photograph(name, viewpoint):
        side = sample_solid(name, viewpoint).zoomed(0.8e3 * megapixels**0.5 / 160)
        return PIXELS[pixels](scene_of(side, megapixels, ground))

    sides = [(name, at) for name in material.SOLIDS for at in (0, 120, 240)]
    recognizer = maker().fit([photograph(*each) for each in sides], [name for name, _ in sides])
    return partial(call, recognizer, photograph("coins", 10))


def _many(call, count):
    return partial(call, taught(Recognizer, turntable(72)), *turntable(count)[:2])


def recognising(_):
    small = partial(Case, size=0.025, unit="MP")
    for name in PIXELS:
        yield small(f"`identify`, {name}", partial(_identify, pixels=name))
    yield small("In clutter", partial(_identify, pixels="colour", ground="chelsea"))
    yield Case("Large, in colour", partial(_identify, pixels="colour"), 0.5, "MP", least=0.1)
    yield small("Paper", partial(_identify, maker=Recognizer.paper))
    yield small("`nearest_views`", partial(_identify, call=Recognizer.nearest_views))
    for name, call in {
        "predict": lambda model, images, _: model.predict(images),
        "predict_proba": lambda model, images, _: model.predict_proba(images),
        "score": Recognizer.score,
    }.items():
        yield Case(f"`{name}`", partial(_many, call), 100, "images", least=4)


def _model_cases(title, maker, lessons_of, query, size, path):
    """The calls that depend on the size of a model."""
    ask = "locate" if isinstance(maker(), Locator) else "identify"
    models = {}

    def teach(count):
        lessons = lessons_of(count)
        return lambda: models.update({count: taught(maker, lessons)})

    def model_of(count):
        if count not in models:
            teach(count)()
        return models[count]

    def reloaded(count):
        model_of(count).save(path)
        return lambda: getattr(fastrec.load(path), ask)(query)

    def changed(count):
        model, (images, _, viewpoints) = model_of(count), lessons_of(count)
        label = "another" if viewpoints else -1
        return lambda: (
            getattr(model.partial_fit(images[:1], [label]), ask)(query),
            model.remove(label),
        )

    for name, prepare in {
        "teach": teach,
        f"`{ask}`": lambda count: partial(getattr(model_of(count), ask), query),
        "batch of 20": lambda count: (
            lambda: list(getattr(model_of(count), f"{ask}_many")([query] * 20))
        ),
        "save": lambda count: partial(model_of(count).save, path),
        "load and answer": reloaded,
        "add one, answer and remove it": changed,
    }.items():
        yield Case(f"{title}: {name}", prepare, size, "views", least=8)


def models(folder):
    side, path = sample_solid("rocket", 3), folder / "model"
    for title, *rest in [
        ("Solids", Locator, turntable, scene_of(side, 0.3), 1000),
        ("Flat objects", Locator, material.prints, scene_of(sample_print(7), 0.3), 1000),
        (
            "Locator, paper",
            Locator.paper,
            material.framed_prints,
            scene_of(sample_print(7), 0.1, None),
            20,
        ),
        ("Recognizer", Recognizer, turntable, side.image, 1000),
        ("Recognizer, paper", Recognizer.paper, turntable, side.image, 72),
    ]:
        yield from _model_cases(title, *rest, path)


def _single(call, kind, n_states, n_dims, n_steps):
    frames = material.frames_of(n_steps, n_states, n_dims)
    model = GaussianHMM(n_states, kind, n_iter=10, tol=-np.inf).fit(frames[:2000])
    return partial(getattr(model, call), n_steps if call == "sample" else frames)


def _bank(call, count):
    fit = partial(HMMBank.fit, list(map(wavelet_sequence, turntable(count)[0])), 8, 10, -np.inf)
    return fit if call == "fit" else partial(fit().score, fit.args[0][0])


def markov_models(_):
    for kind, n_states, n_dims, n_steps in ("full", 3, 2, 200), ("diag", 12, 20, 20_000):
        for call in "fit", "score", "predict", "predict_proba", "sample":
            name = f"`{call}`, {n_states} states of {n_dims} values, {kind}"
            yield Case(name, partial(_single, call, kind, n_states, n_dims), n_steps, "steps", 200)
    for call in "fit", "score":
        yield Case(f"`HMMBank.{call}`", partial(_bank, call), 72, "models", least=4)
    yield Case(
        "`wavelet_sequence`",
        lambda size: partial(wavelet_sequence, scene_of(PART, size)),
        0.1,
        "MP",
    )


def _from_points(count):
    pixels = np.random.default_rng(0).uniform(0, 1000, (count, 2))
    return partial(Calibration.from_points, pixels, pixels / 10 + np.sin(pixels) / 100)


def _to_world(count):
    return partial(_from_points(30)().to_world, _from_points(count).args[0])


def _stack(path, count):
    tifffile.imwrite(path, np.stack([scene_of(PART, 0.3)] * count))
    return lambda: sum(1 for _ in fastrec.frames(path))


def the_rest(folder):
    def saved(draw):
        return lambda *arguments: draw(*arguments).savefig(folder / "picture.png")

    yield Case("`from_points`", _from_points, 100, "points")
    yield Case(
        "`from_grid`",
        lambda size: partial(Calibration.from_grid, material.dots(size), 10),
        0.5,
        "MP",
    )
    yield Case("`to_world`", _to_world, 10_000, "points")
    yield Case("`frames` of a TIFF stack", partial(_stack, folder / "stack.tif"), 20, "frames")
    for name, draw in {
        "draw_matches": lambda model, scene, found: drawing.draw_matches(
            scene, found, locator=model
        ),
        "draw_likelihood": lambda model, scene, found: drawing.draw_likelihood(
            model, scene, found[0]
        ),
    }.items():
        yield Case(f"`{name}`", partial(_about_matches, saved(draw)), 0.5, "MP")
    yield Case("`draw_nearest`", partial(_identify, call=saved(drawing.draw_nearest)), 0.025, "MP")
    draw = saved(drawing.draw_model)
    yield Case(
        "`draw_model`", lambda n: partial(draw, taught(Locator, turntable(n))), 20, "views", 4
    )
