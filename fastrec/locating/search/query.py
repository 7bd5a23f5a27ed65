"""What every stage of one search needs to know."""

from typing import NamedTuple

from fastrec.geometry.motion import Matrix, Motion, pose_under
from fastrec.geometry.poses import Pose
from fastrec.locating.library import Library
from fastrec.locating.search.scene import Scene


class Query(NamedTuple):
    """A library, the scene in which it is sought, and on what terms."""

    library: Library
    scene: Scene
    motion: Motion
    min_score: float

    def pose_of(self, view: int, matrix: Matrix) -> Pose:
        """The object's pose in the whole image, under a hypothesis."""
        return pose_under(matrix, self.library.appearances[view].origin, self.scene.corner)
