"""Images as users hand them over."""

import struct
import zlib

import numpy as np
import pytest
import tifffile
from PIL import Image

from fastrec import Locator, Recognizer
from fastrec.imaging.reading import read_image, value_range
from tests.scenes import assert_pose, scene_of

POSE = (171.3, 108.6, 37)


def saved(folder, name, image, **how):
    image.save(folder / name, **how)
    return folder / name


def tiff(folder, pixels, **how):
    tifffile.imwrite(folder / "a.tif", pixels, **how)
    return folder / "a.tif"


def sideways(folder, name, grey):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(folder, name, Image.fromarray(np.rot90(grey)), exif=exif)


def deep(grey):
    return grey.astype(np.uint16) * 4


def deep_colour_png(folder, grey):
    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    rows = b"".join(b"\0" + row.tobytes() for row in np.dstack([deep(grey)] * 3).astype(">u2"))
    header = struct.pack(">IIBBBBB", *grey.shape[::-1], 16, 2, 0, 0, 0)
    parts = chunk(b"IHDR", header), chunk(b"IDAT", zlib.compress(rows)), chunk(b"IEND", b"")
    (folder / "a.png").write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(parts))
    return folder / "a.png"


FORMS = {
    "float": lambda f, g: g / 255,
    "tiny floats": lambda f, g: g * 1e-12,
    "far offset": lambda f, g: g + 1e10,
    "signed": lambda f, g: g.astype(np.int16) - 128,
    "big-endian": lambda f, g: deep(g).astype(">u2"),
    "RGB": lambda f, g: np.dstack([g] * 3),
    "opaque RGBA": lambda f, g: np.dstack([g] * 3 + [g * 0 + 255]),
    "one channel": lambda f, g: g[..., None],
    "Fortran": lambda f, g: np.asfortranarray(g),
    "lists": lambda f, g: g.tolist(),
    "Pillow": lambda f, g: Image.fromarray(g),
    "non-ASCII name": lambda f, g: str(saved(f, "Teil ü 零件.PNG", Image.fromarray(g))),
    "turned JPEG": lambda f, g: sideways(f, "a.jpg", g),
    "turned TIFF": lambda f, g: sideways(f, "a.tif", g),
    "16-bit PNG": lambda f, g: saved(f, "a.png", Image.fromarray(deep(g))),
    "16-bit colour PNG": deep_colour_png,
    "palette": lambda f, g: saved(f, "a.tif", Image.fromarray(g).convert("RGB").quantize(128)),
    "CMYK": lambda f, g: saved(f, "a.jpg", Image.fromarray(g).convert("CMYK"), quality=95),
    "white is zero": lambda f, g: tiff(f, 255 - g, photometric="miniswhite"),
    "16-bit white is zero": lambda f, g: tiff(f, 65535 - deep(g), photometric="miniswhite"),
    "float TIFF": lambda f, g: tiff(f, g.astype(np.float32)),
    "double TIFF": lambda f, g: tiff(f, g / 255),
    "16-bit colour TIFF": lambda f, g: tiff(f, np.dstack([deep(g)] * 3)),
    "16-bit big-endian TIFF": lambda f, g: tiff(f, np.dstack([deep(g)] * 3), byteorder=">"),
    "16-bit packed TIFF": lambda f, g: tiff(f, np.dstack([deep(g)] * 3), compression="zlib"),
    "planar turned TIFF": lambda f, g: tiff(
        f,
        np.stack([np.rot90(deep(g))] * 3),
        photometric="rgb",
        planarconfig="separate",
        extratags=[(274, 3, 1, 6)],
    ),
}


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_every_form_teaches_and_is_searched_alike(tmp_path, objects, form):
    cup, cat, scene = objects["cup"].image, objects["cat"].image, scene_of((objects["cup"], POSE))
    (match,) = Locator().fit([form(tmp_path, cup)], [0]).locate(form(tmp_path, scene))
    assert_pose(match, POSE, pixels=0.05, degrees=0.05)
    identity = (
        Recognizer().fit([cat, form(tmp_path, cup)], ["cat", "cup"]).identify(form(tmp_path, cup))
    )
    assert identity.label == "cup" and identity.score > 0.99
    assert np.corrcoef(read_image(form(tmp_path, cup)).grey.ravel(), cup.ravel())[0, 1] > 0.995


def test_colour_arrays_and_files_give_the_same_grey(rng):
    colour = rng.integers(0, 256, (31, 45, 3), np.uint8)
    np.testing.assert_array_equal(read_image(colour).grey, Image.fromarray(colour).convert("L"))


def test_transparent_pixels_are_not_learnt(objects, rng):
    cup = objects["cup"]
    grey = np.where(cup.alpha > 0.5, cup.image, rng.integers(0, 256, cup.grey.shape))
    cut_out = Image.fromarray(np.dstack([grey, 255 * cup.alpha]).astype(np.uint8))
    (match,) = Locator().fit([cut_out], [0]).locate(scene_of((cup, POSE), ground="brick"))
    assert_pose(match, POSE, pixels=0.1, degrees=0.1)


@pytest.mark.parametrize(
    ("image", "cause"),
    [
        (None, "None"),
        (np.full((9, 9), np.nan), "NaN"),
        (np.full((9, 9, 3), np.inf), "infinity"),
        (np.zeros((0, 9)), "shape"),
        (np.zeros((3, 99, 99)), "shape"),
        (np.zeros((9, 9), complex), "real numbers"),
        (np.broadcast_to(np.uint8(0), (20_000, 20_000)), "limit of 150 megapixels"),
        ("missing.png", "missing.png"),
        (__file__, "not an image"),
    ],
)
def test_bad_images_are_refused_with_the_cause(image, cause):
    with pytest.raises((ValueError, TypeError, OSError), match=cause):
        read_image(image)


def test_a_cut_file_and_a_stack_are_named(tmp_path, objects):
    path = saved(tmp_path, "cut.png", Image.fromarray(objects["cup"].image))
    path.write_bytes(path.read_bytes()[:900])
    with pytest.raises(ValueError, match=r"cut\.png"):
        read_image(path)
    with pytest.raises(ValueError, match="7 images"):
        read_image(tiff(tmp_path, np.zeros((7, 20, 20), np.uint8)))


@pytest.mark.parametrize("shape", [(1, 1), (1, 40), (40, 1), (9, 7), (30, 50)])
def test_the_range_leaves_out_only_far_lone_pixels(rng, shape):
    grey = rng.random(shape, np.float32)
    assert value_range(grey) == (grey.min(), grey.max())
    if min(shape) > 5:
        grey[3, 3] = 99
        assert value_range(grey) == pytest.approx((0, 1), abs=0.3)
