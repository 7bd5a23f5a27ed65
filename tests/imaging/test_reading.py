"""Images as users hand them over."""

import struct

import imagecodecs
import numpy as np
import pillow_heif
import pytest
import tifffile
from PIL import Image, ImageOps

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


def sideways(folder, name, grey, **how):
    exif = Image.Exif()
    exif[0x0112] = 6
    return saved(folder, name, Image.fromarray(np.rot90(grey)), exif=exif.tobytes(), **how)


def deep(grey):
    return grey.astype(np.uint16) * 4


def written(path, content):
    path.write_bytes(content)
    return path


def deep_png(folder, *channels):
    return written(folder / "a.png", imagecodecs.png_encode(np.dstack(channels)))


def deep_ppm(folder, grey):
    header = b"P6 %d %d 65535\n" % grey.shape[::-1]
    return written(folder / "a.ppm", header + np.dstack([grey] * 3).astype(">u2").tobytes())


def preview_first(folder, grey):
    with tifffile.TiffWriter(folder / "a.tif") as file:
        file.write(grey[::4, ::4], subfiletype=1)
        file.write(grey)
    return folder / "a.tif"


def mistyped_exif(folder, grey):
    """It is turned, and its resolution is text."""
    entries = struct.pack("<HHIHH", 274, 3, 1, 6, 0) + struct.pack("<HHI4s", 282, 2, 3, b"72")
    exif = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 2) + entries + bytes(4)
    return saved(folder, "a.jpg", Image.fromarray(np.rot90(grey)), exif=exif, quality=95)


def phone(folder, grey):
    """As phones do it: stored sideways, with the turn in both the container and the EXIF."""
    pillow_heif.register_heif_opener()
    return sideways(folder, "a.HEIC", np.dstack([grey] * 3), quality=95)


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
    "16-bit colour PNG": lambda f, g: deep_png(f, *[deep(g)] * 3),
    "16-bit PNG with alpha": lambda f, g: deep_png(f, deep(g), deep(g) | 65535),
    "16-bit PPM": deep_ppm,
    "16-bit JPEG 2000": lambda f, g: written(
        f / "a.jp2", imagecodecs.jpeg2k_encode(np.dstack([deep(g)] * 3))
    ),
    "AVIF": lambda f, g: sideways(f, "a.avif", g, quality=95),
    "HEIC": phone,
    "mistyped EXIF": mistyped_exif,
    "turned TIFF in Pillow": lambda f, g: Image.open(sideways(f, "a.tif", g)),
    "preview first": preview_first,
    "signed 8-bit TIFF": lambda f, g: tiff(f, (g - 128.0).astype(np.int8)),
    "signed 8-bit TIFF in Pillow": lambda f, g: Image.open(tiff(f, (g - 128.0).astype(np.int8))),
    "high 32-bit TIFF": lambda f, g: tiff(f, g.astype(np.uint32) << 24),
    "big-endian packed TIFF": lambda f, g: tiff(
        f, g * np.int16(37), byteorder=">", compression="zlib"
    ),
    "LZW double TIFF": lambda f, g: tiff(f, g / 255, compression="lzw", predictor=True),
    "JPEG in TIFF": lambda f, g: tiff(f, np.dstack([g] * 3), compression="jpeg"),
    "CMYK TIFF": lambda f, g: saved(f, "a.tif", Image.fromarray(g).convert("CMYK")),
    "tiled BigTIFF": lambda f, g: tiff(f, g, bigtiff=True, tile=(32, 32)),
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


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("name", ["a.png", "a.tif"])
def test_every_orientation_is_undone_as_pillow_does(tmp_path, rng, name, orientation):
    image = Image.fromarray(rng.integers(0, 256, (5, 7), np.uint8))
    image.getexif()[0x0112] = orientation
    path = saved(tmp_path, name, image, exif=image.getexif())
    for form in path, Image.open(path):
        np.testing.assert_array_equal(read_image(form).grey, ImageOps.exif_transpose(image))


@pytest.mark.parametrize("compression", [None, "group4"])
def test_a_one_bit_tiff_is_white_where_it_shows_white(tmp_path, rng, compression):
    white = rng.random((20, 30)) > 0.5
    path = saved(tmp_path, "a.tif", Image.fromarray(white), compression=compression)
    np.testing.assert_array_equal(read_image(path).grey, 255 * white)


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
        (np.broadcast_to(np.uint8(0), (4, 37_500_000)), "250,000 pixels a side"),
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
