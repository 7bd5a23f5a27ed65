import functools
import http.server
import shutil
import threading

import numpy as np
import pytest
from PIL import Image

from fastrec.datasets import load_coil

VIEWS = np.random.default_rng(0).integers(0, 256, (2, 12, 9, 9), np.uint8)


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "site" / "coil").mkdir(parents=True)
    for number, view in np.ndindex(VIEWS.shape[:2]):
        Image.fromarray(VIEWS[number, view]).save(folder / f"obj{number + 9}__{view}.png")
    shutil.make_archive(folder, "zip", folder.parent, folder.name)
    return folder


@pytest.fixture
def site(folder, tmp_path, monkeypatch):
    monkeypatch.setenv("FASTREC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder.parent)
    with http.server.HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_a_folder_and_its_archive_load_in_numeric_order(folder):
    np.testing.assert_array_equal(load_coil(folder), VIEWS)
    np.testing.assert_array_equal(load_coil(folder.with_suffix(".zip")), VIEWS)


def test_the_archive_is_downloaded_once(folder, site):
    np.testing.assert_array_equal(load_coil(url=f"{site}/coil.zip"), VIEWS)
    folder.with_suffix(".zip").unlink()
    np.testing.assert_array_equal(load_coil(url=f"{site}/coil.zip"), VIEWS)


@pytest.mark.parametrize("name", ["missing.zip", "page.zip"])
def test_a_failed_download_is_not_cached(folder, site, tmp_path, name):
    (folder.parent / "page.zip").write_text("<html>moved</html>")
    with pytest.raises(OSError, match=r"cannot download.*load_coil\("):
        load_coil(url=f"{site}/{name}")
    assert not list((tmp_path / "cache").iterdir())


def test_a_missing_view_is_noticed(folder):
    (folder / "obj9__3.png").unlink()
    with pytest.raises(ValueError, match="as many for every object"):
        load_coil(folder)
