"""A job that travels: grip point, options, calibration and verdicts."""

import json
from pathlib import Path

import pytest

import fastrec
from tests.calibrating.simulated import Pinhole, dots
from tests.cli.helpers import rows, save
from tests.scenes import scene_of


def test_a_grip_point_is_in_the_whole_image_and_turns_with_the_part(run, objects):
    save("frame.png", scene_of((objects["camera"], (150, 120, 0)), ground="gravel"))
    save("turned.png", scene_of((objects["camera"], (170, 100, 90)), ground="gravel"))
    said = run("train frame.png --crop 110 85 81 71 --origin 170 130 --label camera -o g").err
    assert "grip point at (+20.0, +10.0) pixels from its centre" in said
    (row,) = rows(run("locate g turned.png -f jsonl"))
    assert (row["x"], row["y"], row["angle"]) == pytest.approx((180, 80, 90), abs=0.1)
    assert (
        "warning" not in run("train turned.png --crop 130 55 81 91 --label camera --add -o g").err
    )
    assert "does not align" in run("train parts/cup --label camera --add -o g").err


def test_options_travel_with_the_model(run):
    run("options m --angle-range 90 120")
    assert "angle_range 0 45" in run("options m --label cup --angle-range 0 45").err
    run("train parts/cat/1.png --label cat --add -o m")
    for flags, labels in ("", [None, "cup", None]), ("--angle-range 0 90", ["cat", "cup", None]):
        assert [row["label"] for row in rows(run(f"locate m frames -f jsonl {flags}"))] == labels
    run("options m --clear")
    facts = json.loads(run("info m --json").out)
    assert facts["options"] == {} and facts["labels"][1]["options"] == {"angle_range": [0, 45]}


def test_points_give_millimetres_in_every_output(run):
    Path("p.csv").write_text("X (px);Y (px);World X (mm);world_y\n0;0;100;50\n300;0;130;50,0\n")
    assert "which way y runs" in run("calibrate m --points p.csv", 1).err
    assert "too few to check" in run("calibrate m --points p.csv --mirrored").err
    (row,) = rows(run("locate m frames/cup.png -f jsonl"))
    world = [row[f"world_{name}"] for name in ("x", "y", "angle", "std_x")]
    assert world == pytest.approx([115, 38, 30, row["std_x"] / 10], abs=0.02)
    for form in "csv", "table":
        assert "world_std_angle" in run(f"locate m frames -f {form}").out
    assert "calibration: similarity from 2 points" in run("info m").out
    run("calibrate m --clear")
    assert "world_x" not in run("locate m frames").out


def test_a_grid_calibrates_frames_of_its_own_size_alone(run):
    save("grid.png", Pinhole().photograph(dots()))
    assert "perspective and lens" in run("calibrate m --grid grid.png --pitch 10").err
    assert "calibration is for 640x480" in run("locate m frames/cup.png", 1).err


@pytest.mark.parametrize(
    ("expected", "verdicts"),
    [
        ("cup=1", "fail pass fail"),
        ("cup=0 --expect cat=1+", "pass fail fail"),
        ("cup=0-1", "pass pass pass"),
    ],
)
def test_each_frame_gets_a_verdict_and_the_run_a_status(run, expected, verdicts):
    printed = run(f"locate m frames -f jsonl --expect {expected}", 3 * ("fail" in verdicts))
    assert [row["verdict"] for row in rows(printed)] == verdicts.split()
    assert printed.err.count("fail: frames") == verdicts.count("fail")


def test_show_says_why_a_part_was_missed(run):
    printed = run("show m --image frames/cup.png --angle-range 90 120 -o why.png").out
    assert "1. cup at (150, 120): its angle of 30° is outside angle_range, 90 to 120." in printed


def test_the_version_and_the_installation_are_told(run):
    assert run("--version").out == f"fastrec {fastrec.__version__}\n"
    assert f"fastrec: {fastrec.__version__}" in run("info").out


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train frames/cup.png --crop 100 70 99 99 --origin 50 50 --add -o m", "whole image"),
        ("train parts --origin 5 5 --add -o m", "one image"),
        ("train frames/cup.png --origin 5 5 --kind recognizer -o n", "no grip point"),
        ("options m --label mug --min-score 0.6", "no label 'mug'"),
        ("options m --scale-range 2 1", "must rise"),
        ("locate m frames --expect mug=1", "no label 'mug'"),
        ("locate m frames --expect cup", "LABEL=N"),
        ("calibrate m --grid frames/cup.png --pitch 5", "no grid of dots"),
        ("calibrate m --points frames/cup.png", "not UTF-8"),
        ("serve m --host 0.0.0.0", "--token"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(run, line, cause):
    before = Path("m").read_bytes()
    assert cause in run(line, 1).err and Path("m").read_bytes() == before
