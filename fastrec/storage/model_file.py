"""Writing and reading today's format."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from fastrec import arguments
from fastrec.cache import FAR, require
from fastrec.calibrating import Calibration
from fastrec.imaging.decoding import check_size
from fastrec.imaging.packing import Packed
from fastrec.lessons import Blend, Lesson
from fastrec.parallel import even_slices, thread_map
from fastrec.storage import archive
from fastrec.storage.archive import Archive, label_from
from fastrec.storage.records import Job, ModelFile

FORMAT_VERSION = 2
_FEATURES = "features/"
_BOOL, _FLOAT = np.dtype(bool), np.dtype("<f4")


def save(path: str | os.PathLike[str], file: ModelFile) -> None:
    """Write a model. The same model gives the same bytes."""
    parts = thread_map(
        lambda part: list(map(_packed, file.lessons[part])), even_slices(len(file.lessons))
    )
    streams: list[np.ndarray] = []
    header = {
        "version": FORMAT_VERSION,
        "estimator": file.estimator,
        "method": file.method,
        "options": file.options,
        "priors": file.priors,
        **_job_entries(file.job),
        "features_version": file.features_version,
        "lessons": [_entry_of(lesson, streams) for part in parts for lesson in part],
    }
    features = {_FEATURES + name: array for name, array in (file.features or {}).items()}
    archive.write(path, header, {"images": np.concatenate(streams), **features})


@contextlib.contextmanager
def opened(path: str | os.PathLike[str]) -> Iterator[ModelFile]:
    """A model of any released format. Whatever goes wrong within names the file as damaged."""
    with archive.reading(path, FORMAT_VERSION) as contents:
        if contents.header["version"] == 1:
            from fastrec.storage import format1

            yield format1.migrated(contents)
        else:
            yield _read(contents)


def _packed(lesson: Lesson) -> Lesson:
    return lesson._replace(
        pixels=Packed.of(lesson.pixels),
        mask=None if lesson.mask is None else Packed.of(lesson.mask),
        blend=lesson.blend and lesson.blend._replace(scatter=Packed.of(lesson.blend.scatter)),
    )


def _entry_of(lesson: Lesson, streams: list[np.ndarray]) -> dict[str, Any]:
    """A packed lesson's entry in the header; its images join `streams`."""
    images = {"pixels": lesson.pixels, "mask": lesson.mask}
    images |= {"scatter": lesson.blend.scatter} if lesson.blend else {}
    own = {name: image.stream for name, image in images.items() if isinstance(image, Packed)}
    streams += own.values()
    return {
        "label": lesson.label,
        "viewpoint": lesson.viewpoint,
        "pose": lesson.pose and lesson.pose[:3],
        "shape": lesson.shape,
        "corner": [int(lesson.corner.real), int(lesson.corner.imag)],
        "crop": lesson.pixels.shape,
        "dtype": lesson.pixels.dtype.str,
        "outlined": lesson.outlined,
        "n_images": lesson.blend.n_images if lesson.blend else 1,
        "bytes": {name: len(stream) for name, stream in own.items()},
    }


def _read(contents: Archive) -> ModelFile:
    header, names = contents.header, [name for name in contents.names if name.startswith(_FEATURES)]
    return ModelFile(
        header["estimator"],
        header["method"],
        header["options"],
        _lessons(header["lessons"], contents.cache("images").array("images", np.uint8, (None,))),
        [(label_from(label), prior) for label, prior in header["priors"]],
        header["features_version"],
        {name.removeprefix(_FEATURES): each for name, each in contents.arrays(names).items()},
        Job(
            header.get("search", {}),
            [(label_from(label), own) for label, own in header.get("label_search", ())],
            Calibration.from_json(header["calibration"]) if "calibration" in header else None,
        ),
    )


def _job_entries(job: Job) -> dict[str, Any]:
    """The keys for what is set."""
    entries = job.options, job.label_options, job.calibration and job.calibration.as_json()
    named = zip(("search", "label_search", "calibration"), entries, strict=True)
    return {name: entry for name, entry in named if entry}


def _lessons(entries: Sequence[dict[str, Any]], streams: np.ndarray) -> list[Lesson]:
    count = len(entries)
    arguments.check_view_count(count)
    labels = arguments.checked_labels([label_from(entry["label"]) for entry in entries], count)
    viewpoints = arguments.checked_viewpoints([entry["viewpoint"] for entry in entries], count)
    poses = arguments.checked_poses([entry["pose"] for entry in entries], count)
    lessons, end = [], 0
    for entry, label, viewpoint, pose in zip(entries, labels, viewpoints, poses, strict=True):
        (height, width), (left, top), crop = entry["shape"], entry["corner"], tuple(entry["crop"])
        dtype, n_images = np.dtype(entry["dtype"]), entry["n_images"]
        whole = all(type(each) is int for each in (height, width, left, top, *crop, n_images))
        inside = (
            0 <= top < top + crop[0] <= height < FAR and 0 <= left < left + crop[1] <= width < FAR
        )
        require(
            whole and inside and n_images > 0 and crop[2:] in ((), (3,)),
            "a lesson has no proper shape",
        )
        require(dtype.kind in "biuf" and dtype.itemsize <= 8, "a lesson holds no real numbers")
        check_size(crop[1], crop[0])
        kinds = {"pixels": (dtype, crop), "mask": (_BOOL, crop[:2]), "scatter": (_FLOAT, crop[:2])}
        images = {}
        for name, size in entry["bytes"].items():
            images[name], end = Packed(*kinds[name], streams[end : end + size]), end + size
        lessons.append(
            Lesson(
                label,
                images["pixels"],
                (height, width),
                images.get("mask"),
                pose,
                viewpoint,
                complex(left, top),
                bool(entry["outlined"]),
                Blend(n_images, images["scatter"]) if "scatter" in images else None,
            )
        )
    require(end == len(streams), "its images are cut short")
    return lessons
