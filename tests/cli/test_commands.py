import csv
import io
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from distributed import LocalCluster
from PIL import Image

from fastrec import Locator, load
from fastrec.synthetic import sample_solid
from tests.cli.helpers import rows, save, start
from tests.scenes import scene_of


def test_the_three_formats_say_the_same(run):
    cat, cup, empty = rows(run("locate m frames -f jsonl --overlays out"))
    assert (cat["label"], cup["label"], empty["label"]) == ("cat", "cup", None)
    assert (cup["x"], cup["y"], cup["angle"]) == pytest.approx((150, 120, 30), abs=0.05)
    table = list(csv.DictReader(io.StringIO(run("locate m frames -f csv").out)))
    assert list(table[1]) == list(cup) and float(table[1]["x"]) == pytest.approx(cup["x"])
    assert run("locate m frames").out.splitlines()[2].split()[1:3] == ["cup", f"{cup['x']:.3f}"]
    assert len(list(Path("out").glob("*.overlay.png"))) == 3


def test_a_bad_file_is_named_and_the_rest_are_done(run):
    Path("frames/broken.png").write_text("no picture")
    printed = run("locate m frames gone.png -f jsonl", status=1)
    assert len(rows(printed)) == 3 and "broken.png" in printed.err and "gone.png" in printed.err


def test_colour_and_polarity_can_be_waived(run, objects):
    tinted = objects["cup"].image[..., None] * [1, 0.6, 0.2]
    save("orange.png", tinted.astype(np.uint8))
    save("green.png", tinted[..., [2, 0, 2]].astype(np.uint8))
    save("negative.png", ~scene_of((objects["cup"], (150, 120, 30))))
    run("train orange.png -o strict")
    run("train orange.png --no-colour -o loose")
    lines = "strict green.png", "loose green.png", "m negative.png", "m negative.png --polarity any"
    labels = [rows(run(f"locate {line} -f jsonl"))[0]["label"] for line in lines]
    assert labels == [None, "orange", None, "cup"]


def test_a_tilt_is_found_drawn_and_evaluated(run):
    with Image.open("frames/cup.png") as frame:
        frame.resize((320, 144), Image.LANCZOS).save("tilted.png")
    (row,) = rows(run("locate m tilted.png --max-tilt 60 -f jsonl --overlays out"))
    assert row["label"] == "cup" and row["tilt"] == pytest.approx(53.1, abs=0.5)
    Path("truth.csv").write_text("file,label,tilt\ntilted.png,cup,53.1\n")
    assert "tilt (deg) 0." in run("evaluate m truth.csv --max-tilt 60").out


def test_a_crop_is_added_to_a_model(run, objects):
    save("frame.png", scene_of((objects["camera"], (150, 120, 0)), ground="gravel"))
    run("train frame.png --crop 110 85 81 71 --label camera --add -o m")
    found = rows(run("locate m frame.png frames/cup.png -f jsonl"))
    assert [row["label"] for row in found] == ["camera", "cup"]
    assert (found[0]["x"], found[0]["y"]) == pytest.approx((150, 120), abs=0.01)


@pytest.mark.parametrize("unit", [1, 5])
def test_coil_names_give_labels_and_viewpoints(run, unit):
    for at in range(0, 360, 20):
        save(f"coil/obj4__{at // unit}.png", sample_solid("coffee", at).image)
    run("train coil --kind recognizer -o r")
    save("query.png", sample_solid("coffee", 127).image)
    (row,) = rows(run("recognize r query.png -f jsonl --overlays out"))
    assert (row["label"], row["viewpoint"]) == ("obj4", pytest.approx(127, abs=4))
    assert "100.0 % (18 of 18)\nNot known: 0\n" in run("evaluate r coil").out
    assert "Not known: 1, of which 1" in run("evaluate r frames/cat.png --label obj4").out


def test_what_locate_writes_can_be_evaluated_and_its_pictures_are_no_frames(run):
    run("locate m frames --overlays frames/pictures")
    Path("found.csv").write_text(run("locate m frames -f csv").out)
    assert "100.0 % (2 of 2)" in run("evaluate m found.csv").out
    assert "no label 'empty'" in run("evaluate m frames").err


def test_several_poses_in_one_unmasked_frame_are_refused(run):
    Path("t.csv").write_text("file,label,x,y,angle\nframes/cup.png,a,1,2,3\nframes/cup.png,a,4,5,6")
    assert "several poses" in run("train t.csv -o n", status=1).err


def test_labels_stay_text(run):
    label = "=1+[bold]$\\x$"
    Path("t.csv").write_text(f"file,label\nparts/cup/1.png,{label}\n")
    run("train t.csv -o n")
    printed = run("locate n frames/cup.png -f csv --overlays out").out
    assert f'"\'{label}"' in printed
    Path("found.csv").write_text(printed)
    report = run("evaluate n found.csv").out
    assert "100.0 %" in report and label in report


def test_evaluate_reports_errors_confusions_and_the_worst(run):
    Path("t.csv").write_text(
        "file,label,x,y,angle\nframes/cup.png,cup,153,124,30\n"
        "frames/cat.png,cup,150,120,30\nframes/empty.png,cat,9,9,9\n"
    )
    lines = [line.split() for line in run("evaluate m t.csv --worst 1").out.splitlines()]
    assert lines[0][1:3] == ["33.3", "%"] and lines[-3][:3] == ["frames/empty.png", "cat", "(none)"]
    assert float(next(line for line in lines if line[:1] == ["position"])[2]) == pytest.approx(
        5, abs=0.05
    )
    assert ["cup", "1", "1", "."] in lines


@pytest.mark.parametrize("kind", ["", "--paper", "--kind recognizer", "--kind recognizer --paper"])
def test_show_draws_every_kind_of_model(run, kind):
    run(f"train parts -o m --force {kind}")
    likelihood = [] if "recognizer" in kind else ["--image frames/cup.png --likelihood"]
    for option in "", "--image frames/cup.png", *likelihood:
        run(f"show m -o picture.png {option}")
        assert Image.open("picture.png").convert("L").entropy() > 1


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train parts -o m", "m exists"),
        ("train parts -o nowhere/m", "no folder nowhere"),
        ("train frames -o n", "empty.png: it has no contrast"),
        ("train frames/cup.png --crop 300 0 99 99 -o n", "which is 320x240"),
        ("train frames/cup.png -o frames/cup.png --force", "would replace the input"),
        ("recognize m frames", "is a locator"),
        ("locate frames/cup.png frames", "not a fastrec model"),
        ("locate gone frames", "gone: No such file"),
        ("locate m frames --min-score 60", "min_score must be"),
        ("show m -o picture.xyz", "xyz"),
    ],
)
def test_a_mistake_gives_one_line(run, line, cause):
    before = Path("m").read_bytes()
    (message,) = (each for each in run(line, 1).err.splitlines() if "Compiling" not in each)
    assert cause in message and Path("m").read_bytes() == before


def test_additions_at_the_same_time_are_all_kept(run, objects):
    names = "astronaut", "camera", "coin"
    for name in names:
        save(f"{name}.png", objects[name].image)
    for each in [start(f"train {name}.png --add -o m") for name in names]:
        assert b"Wrote" in each.communicate()[1]
    assert {view.label for view in load("m").views_} == {"cup", "cat", *names}
    assert not list(Path().glob(".*"))


@pytest.mark.parametrize(
    "line",
    [
        "show m -o m --force",
        "show m -o link --force",
        "show m -o other.pdf",
        "show m -o parts/cup/1.png",
        "show m --image frames/cup.png -o frames/cup.png --force",
        "demo -o frames/cup.png",
        "train parts -o parts/cup/1.png --force",
        "train parts -o frames/cup.png",
        "locate m frames/cup.png frames/cup.png.overlay.png --overlays frames",
    ],
)
def test_no_model_or_photograph_is_replaced(run, line):
    os.link("m", "link")
    shutil.copy("m", "other.pdf")
    shutil.copy("frames/cat.png", "frames/cup.png.overlay.png")
    before = {each: each.read_bytes() for each in Path().rglob("*") if each.is_file()}
    assert "replace" in run(line, 1).err
    assert before == {each: each.read_bytes() for each in Path().rglob("*") if each.is_file()}


@pytest.mark.parametrize("suffix", ["png", "jpg", "tif", "webp", "svg", "pdf", "eps"])
def test_a_picture_of_ours_is_replaced_and_another_when_forced(run, suffix):
    Path(f"a.{suffix}").write_text("the user's")
    assert "--force" in run(f"show m -o a.{suffix}", 1).err
    run(f"show m -o a.{suffix} --force")
    run(f"show m -o a.{suffix}")


def test_a_folder_gives_every_readable_format_and_counts_the_rest(run, objects):
    for suffix in "jp2", "JFIF", "avif", "pnm":
        save(f"mixed/a.{suffix}", scene_of((objects["cup"], (150, 120, 30))))
    for name in "notes.txt", "clip.mpg", ".hidden":
        Path("mixed", name).touch()
    printed = run("locate m mixed -f jsonl")
    assert [row["label"] for row in rows(printed)] == ["cup"] * 4
    assert "Skipped 2 files" in printed.err


def test_an_accent_is_the_same_however_it_is_spelt(run, objects):
    save("cafe\u0301.png", objects["cup"].image)
    Path("truth.txt").write_text("file\tlabel\ncaf\u00e9.png\tcaf\u00e9\n", "utf-8")
    run("train cafe\u0301.png -o accent")
    assert load("accent").views_[0].label == "caf\u00e9"
    assert "100.0 %" in run("evaluate accent truth.txt").out


def test_redirected_output_is_utf_8_and_may_be_cut_short(run):
    shutil.copy("frames/cup.png", "零件.png")
    with start("locate m -f csv" + " 零件.png" * 2000, PYTHONIOENCODING="cp1252") as process:
        assert process.stdout.readline() and "零件" in process.stdout.readline().decode()
        process.stdout.close()
        assert not process.stderr.read()


def test_a_scheduler_gives_the_local_results(run):
    with LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        run(f"train parts -o n --scheduler {cluster.scheduler_address}")
        remote = run(f"locate n frames --scheduler {cluster.scheduler_address}")
    assert remote.out == run("locate m frames").out


@pytest.mark.skipif(sys.platform == "win32", reason="needs signals")
def test_ctrl_c_stops_a_batch_quietly(run):
    def heed():  # a background job inherits an ignored Ctrl-C
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    command = [sys.executable, "-m", "fastrec", "locate", "-f", "jsonl", "m", *["frames"] * 3000]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, preexec_fn=heed
    ) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        out, err = process.communicate()
    assert process.returncode == 130 and b"Traceback" not in err and out.count(b"\n") < 8000


def test_help_needs_no_heavy_import():
    script = "import sys, fastrec.cli; print({'numpy', 'numba', 'rich'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


def test_the_demo_finds_everything(run):
    printed = run("demo").out
    assert "not found" not in printed and printed.count("found: coffee vase") == 2
    assert Path("fastrec-demo.png").exists()


def test_warmup_leaves_nothing_to_compile(run):
    run("warmup")
    command = [sys.executable, "-m", "fastrec", "demo"]
    assert (
        "Compiling"
        not in subprocess.run(command, capture_output=True, text=True, check=True).stderr
    )


def test_adding_to_a_number_makes_no_second_label(run, objects):
    Locator().fit([objects["cat"].image], [3]).save("numbered")
    run("train parts/cup/1.png --label 3 --add -o numbered")
    assert {view.label for view in load("numbered").views_} == {3}
