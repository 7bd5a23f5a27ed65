"""Model files, as docs/model-format.md describes them."""

from fastrec.storage.model_file import opened, save
from fastrec.storage.records import Job, ModelFile

__all__ = ["Job", "ModelFile", "opened", "save"]
