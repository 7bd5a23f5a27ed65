"""A `Recognizer` as a header and arrays."""

import os
from dataclasses import replace

import numpy as np

from fastrec import checks
from fastrec.hmm import HMMBank
from fastrec.hmm.parameters import checked_parameters
from fastrec.recognition import thumbnails
from fastrec.recognition.elastic import GRID, ElasticViews
from fastrec.recognition.published import MAX_STATES, PublishedViews
from fastrec.recognizer import Recognizer
from fastrec.storage.archive import Archive, label_from, write

_CODING = "window", "overlap", "n_coefficients", "wavelet", "n_states", "min_covar"


def save(recognizer: Recognizer, path: str | os.PathLike[str]) -> None:
    """Write a fitted recognizer, with the options that it was fitted under."""
    model, options = recognizer.model_, recognizer.get_params()
    if isinstance(model, ElasticViews):
        options["method"], arrays = "elastic", {"objects": model.objects, "frames": model.frames}
    else:
        options |= {"method": "paper"} | {name: getattr(model, name) for name in _CODING}
        arrays = _bank_arrays(model.bank) | {"fits": model.fits}
    header = {
        "estimator": "recognizer",
        "labels": recognizer.labels_,
        "viewpoints": recognizer.viewpoints_,
        "options": options,
    }
    write(path, header, {"thumbnails": model.thumbnails, **arrays})


def load(archive: Archive) -> Recognizer:
    """The recognizer in an open file."""
    header = archive.header
    count = len(header["labels"])
    checks.check_view_count(count)
    labels = checks.checked_labels(map(label_from, header["labels"]), count)
    recognizer = Recognizer(
        **header["options"] | {"n_states": tuple(header["options"]["n_states"])}
    )
    model = recognizer._blank()
    small = archive.array("thumbnails", np.uint8, (count, *thumbnails.SHAPE))
    if isinstance(model, PublishedViews):
        bank = _bank(archive, count, model.n_coefficients)
        model = replace(
            model, bank=bank, fits=archive.array("fits", float, (count,)), thumbnails=small
        )
    else:
        objects, frames = (
            archive.array(n, np.uint8, (count, *GRID)) for n in ("objects", "frames")
        )
        model = ElasticViews(objects, frames, small)
    return recognizer._hold(model, labels, checks.checked_viewpoints(header["viewpoints"], count))


def _bank_arrays(bank: HMMBank) -> dict[str, np.ndarray]:
    return {
        "n_states": np.array([len(model.means) for model in bank.models], np.int64),
        "startprob": np.concatenate([model.startprob for model in bank.models]),
        "transmat": np.concatenate([model.transmat.ravel() for model in bank.models]),
        "means": np.concatenate([model.means for model in bank.models]),
        "covars": np.concatenate([model.covars for model in bank.models]),
    }


def _bank(archive: Archive, count: int, n_dims: int) -> HMMBank:
    sizes = archive.array("n_states", np.int64, (count,), 1, MAX_STATES)

    def parts(name: str, lengths: np.ndarray, *shape: int) -> list[np.ndarray]:
        return np.split(archive.array(name, float, (lengths.sum(), *shape)), lengths.cumsum()[:-1])

    transmats = [
        flat.reshape(n, n) for flat, n in zip(parts("transmat", sizes**2), sizes, strict=True)
    ]
    means, covars = parts("means", sizes, n_dims), parts("covars", sizes, n_dims, n_dims)
    return HMMBank(map(checked_parameters, parts("startprob", sizes), transmats, means, covars))
