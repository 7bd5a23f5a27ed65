"""Format 1, which kept features and hardly any pixels, as today's records.

The lessons are rebuilt from those features. Only the published methods' parameters carry over.
"""

from fastrec import arguments
from fastrec.storage.archive import Archive, label_from
from fastrec.storage.format1 import locators, recognizers
from fastrec.storage.records import ModelFile


def migrated(contents: Archive) -> ModelFile:
    """The model in an archive of format 1."""
    header, count = contents.header, len(contents.header["labels"])
    arguments.check_view_count(count)
    labels = arguments.checked_labels(map(label_from, header["labels"]), count)
    viewpoints = arguments.checked_viewpoints(header["viewpoints"], count)
    module = {"locator": locators, "recognizer": recognizers}[header["estimator"]]
    return module.migrated(header, contents.cache(*contents.names), labels, viewpoints)
