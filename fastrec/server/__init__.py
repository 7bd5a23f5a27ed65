"""`fastrec serve`: a JSON `service`, and a `page` with the routes for `editing` and `trying`.

A `guard` stands before them all, and a `workbench` keeps the model and its file in step.
"""

from fastrec.server.app import app_for, run
from fastrec.server.guard import Address

__all__ = ["Address", "app_for", "run"]
