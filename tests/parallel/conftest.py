import pytest

from fastrec import Locator
from tests.scenes import scene_of


@pytest.fixture(scope="package")
def case(objects):
    lessons = [each.image for each in objects.values()], list(objects)
    locator = Locator().fit(*lessons)
    scenes = [scene_of((objects["cup"], (100 + n, 120, 9 * n)), seed=n) for n in range(40)]
    expected = [locator.locate(scene) for scene in scenes]
    assert all(expected)
    return lessons, locator, scenes, expected
