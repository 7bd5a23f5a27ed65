import json
import time
from pathlib import Path

import av
import numpy as np
import pytest
import tifffile

import fastrec
from tests.cli.helpers import rows, start
from tests.scenes import scene_of

PLACES = [100, 140, 180]


@pytest.fixture(scope="module")
def scenes(objects):
    return [scene_of((objects["cup"], (x, 120, 30))) for x in PLACES]


def film(path, frames, codec="mpeg4", form="yuv420p"):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 10, bit_rate=10**7)
        coder = stream.codec_context
        (coder.height, coder.width), coder.pix_fmt = frames[0].shape, form
        for each in frames:
            own = "gray" if each.dtype == np.uint8 else "gray16le"
            container.mux(stream.encode(av.VideoFrame.from_ndarray(each, own)))
        container.mux(stream.encode())


@pytest.mark.parametrize("name", ["clip.mp4", "clip.avi", "stack.tif"])
def test_each_frame_of_a_file_is_answered_and_drawn(run, scenes, name):
    if name.endswith("tif"):
        tifffile.imwrite(name, np.array(scenes) * np.uint16(16), photometric="minisblack")
    else:
        film(name, scenes)
    found = rows(run(f"locate m {name} frames/cat.png -f jsonl --overlays out"))
    assert [(row["frame"], row["count"]) for row in found] == [(0, 1), (1, 1), (2, 1), (None, 1)]
    assert [row["x"] for row in found[:3]] == pytest.approx(PLACES, abs=0.2)
    assert Path(f"out/{name}.000002.overlay.png").exists()


def test_a_deep_video_keeps_its_bits(tmp_path, scenes):
    deep = [each * np.uint16(13) for each in scenes]
    film(tmp_path / "deep.mkv", deep, "ffv1", "gray16le")
    np.testing.assert_array_equal(list(fastrec.frames(tmp_path / "deep.mkv")), deep)


def test_a_broken_video_is_named_and_the_rest_are_done(run):
    Path("clip.mp4").write_text("no film")
    printed = run("locate m clip.mp4 gone.avi frames/cup.png -f jsonl", 1)
    assert len(rows(printed)) == 1 and "clip.mp4" in printed.err and "gone.avi" in printed.err


def test_a_video_cannot_name_other_files(run, scenes):
    film("secret.mp4", scenes)
    Path("list.mp4").write_text("ffconcat version 1.0\nfile secret.mp4\n")
    assert not run("locate m list.mp4 -f jsonl", 1).out


def test_each_path_on_standard_input_is_answered_before_the_next_is_sent(run):
    with start("locate m - -f jsonl --expect cup=1") as process:
        answers = []
        for line in "frames/cup.png\r\n", "\ngone.png\n", "frames/empty.png\n", "frames/cup.png\n":
            process.stdin.write(line.encode())
            process.stdin.flush()
            answers.append(json.loads(process.stdout.readline()))
        assert b"Ready" in process.communicate()[1] and process.returncode == 1
    assert [each["verdict"] for each in answers] == ["pass", "fail", "fail", "pass"]
    assert [each["count"] for each in answers] == [1, 0, 0, 1]
    assert "No such file" in answers[1]["error"]


def test_a_camera_gives_its_newest_frame():
    counter = "nullsrc=size=32x32:rate=50:duration=2,format=gray,geq=lum=N,realtime"
    seen = []
    for frame in fastrec.camera(counter, driver="lavfi"):
        seen.append(int(frame[0, 0]))
        time.sleep(0.2)
    assert seen == sorted(seen) and seen[-1] == 99 and len(seen) < 50


def test_a_stream_is_a_camera_and_a_missing_one_is_named(run, scenes):
    film("clip.avi", scenes)
    found = rows(run(f"locate m --camera {Path('clip.avi').absolute().as_uri()} -f jsonl"))
    assert found[-1]["file"] == "camera" and found[-1]["x"] == pytest.approx(PLACES[-1], abs=0.2)
    gone = Path("gone.avi").absolute().as_uri()
    assert "cannot read the camera" in run(f"locate m --camera {gone}", 1).err
    assert "or --camera" in run("locate m", 2).err
