"""A small model of each kind. Run this module to write those of a new format version."""

from pathlib import Path

from fastrec import Locator, Recognizer
from fastrec.storage.model_file import FORMAT_VERSION
from fastrec.synthetic import sample_objects, sample_solid

FOLDER = Path(__file__).parent / "models"
KINDS = "locator", "paper-locator", "recognizer", "paper-recognizer"


def specimen(kind):
    objects = sample_objects(64)
    images, labels = [objects["astronaut"].image, objects["cup"].image], [("face", 1), "cup"]
    if kind == "locator":
        locator = Locator(priors={"cup": 2}).fit(images + images[1:], labels + labels[1:])
        sides = [sample_solid("coffee", at, 64).image for at in (0, 20)]
        return locator.partial_fit(sides, [7, 7], viewpoints=[0, 20])
    if kind == "paper-locator":
        return Locator.paper(4000).fit(images, labels)
    return Recognizer("paper" if "paper" in kind else "elastic").fit(images, labels, [None, 30])


if __name__ == "__main__":
    for each in KINDS:
        specimen(each).save(FOLDER / f"{each}-v{FORMAT_VERSION}.fastrec")
