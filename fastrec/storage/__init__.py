"""Model files, as docs/model-format.md describes them."""

from fastrec.storage.model_file import opened, save
from fastrec.storage.records import ModelFile

__all__ = ["ModelFile", "opened", "save"]
