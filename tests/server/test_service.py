import asyncio
import base64
import http.client
import io
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from fastapi.testclient import TestClient
from PIL import Image

import fastrec
from fastrec.server import Address, app_for, guard
from fastrec.station.rows import IDENTITY_COLUMNS, MATCH_COLUMNS
from tests.scenes import scene_of

HOME = "http://127.0.0.1:8000"


def file_of(pixels, form="PNG"):
    Image.fromarray(pixels).save(file := io.BytesIO(), form)
    return file.getvalue()


@pytest.fixture(scope="module")
def scene(objects):
    return file_of(scene_of((objects["cup"], (150, 120, 30))))


@pytest.fixture
def model(tmp_path, objects):
    fastrec.Locator().fit([objects["cup"].image], ["cup"]).save(path := tmp_path / "job.fastrec")
    return path


@pytest.fixture
def client(model):
    return TestClient(app_for(model, Address()), HOME)


def test_locate_replies_with_the_fields_of_the_command_line(client, model, scene):
    (row,) = client.post("/locate", content=scene).json()["matches"]
    (match,) = fastrec.load(model).locate(Image.open(io.BytesIO(scene)))
    assert list(row) == ["file", *MATCH_COLUMNS] and (row["label"], row["x"]) == ("cup", match.x)
    for query in "angle_range=90,120", "angle_range=90&angle_range=120", "region=0,0,9,9":
        reply = client.post(f"/locate?{query}&expect=cup=1", content=scene).json()
        assert reply == {"matches": [], "verdict": "fail"}
    assert set(client.get("/openapi.json").json()["paths"]) == {"/locate", "/recognize", "/info"}


def test_a_model_that_another_program_saves_is_taken_up(client, model, scene, objects):
    assert client.post("/recognize", content=scene).status_code == 409
    fastrec.Recognizer().fit([objects["cup"].image], [("cup", 1)]).save(model)
    reply = client.post("/recognize", content=scene).json()
    assert list(reply) == ["file", *IDENTITY_COLUMNS] and reply["label"] == ["cup", 1]
    assert client.get("/info").json()["kind"] == "recognizer"


def test_bad_input_gets_its_cause(client, scene):
    for query, body, status, cause in [
        ("", b"", 422, "empty"),
        ("", b"words", 422, "not an image"),
        ("", scene[:300], 422, "damaged"),
        ("", b"P5 9000 9000 255\n", 413, "9000x9000 is beyond the limit of 64"),
        ("", file_of(np.full((9, 9), np.nan, "f4"), "TIFF"), 422, "NaN"),
        ("min_score=7", scene, 422, "min_score must be"),
        ("min_score=high", scene, 422, "min_score: Input should be a valid number"),
        ("minscore=0.5", scene, 422, "minscore"),
        ("angle_range=1", scene, 422, "angle_range must be"),
        ("expect=mug=1", scene, 422, "no label 'mug'"),
    ]:
        reply = client.post(f"/locate?{query}", content=body)
        assert (reply.status_code, cause in reply.json()["detail"]) == (status, True), cause
    assert client.post("/locate", files={"image": scene}).status_code == 415


def test_a_large_upload_is_refused_whether_or_not_it_is_announced(client, monkeypatch):
    monkeypatch.setattr(guard, "MAX_BYTES", 1000)
    for path in "/locate", "/page/examples":
        for body in bytes(1001), iter([bytes(600)] * 2):
            assert client.post(path, content=body).status_code == 413


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"host": "localhost:8000", "origin": "http://localhost:8000"}, 200),
        ({"host": "[::1]:8000"}, 200),
        ({"host": "other.example"}, 403),
        ({"host": "127.0.0.1.other.example:8000"}, 403),
        ({"origin": "http://other.example"}, 403),
        ({"origin": "http://127.0.0.1:9000"}, 403),
        ({"origin": "null"}, 403),
        ({"sec-fetch-site": "cross-site"}, 403),
    ],
)
def test_other_sites_are_refused(client, headers, status):
    assert client.get("/page/model", headers=headers).status_code == status


def test_a_token_guards_all_but_the_page_s_own_files(model):
    client = TestClient(app_for(model, Address("0.0.0.0", token="a-secret")), "http://station")
    for path in "/info", "/page/model", "/page/photographs", "/openapi.json":
        assert client.get(path, headers={"authorization": "Bearer a-guess!"}).status_code == 401
        assert client.get(path, headers={"authorization": "Bearer a-secret"}).status_code == 200
    assert client.get("/").status_code == client.get("/main.js").status_code == 200


def test_only_the_given_photographs_can_be_read(model, scene):
    (given := model.with_name("given.png")).write_bytes(scene)
    client = TestClient(app_for(model, Address(), [str(given)]), HOME)
    assert client.get("/page/photographs/0").content == scene
    for path in "page/photographs/1", "page/photographs/-1", "%2e%2e/app.py", model.name:
        assert client.get(f"/{path}").status_code == 404


def test_a_refused_change_loses_nothing_and_a_stale_one_is_refused(client, model, objects):
    before, revision = model.read_bytes(), client.get("/page/state").json()["revision"]
    blank, cat = (
        {"label": "cat", "image": base64.b64encode(file_of(each)).decode()}
        for each in (np.zeros((50, 50), np.uint8), objects["cat"].image)
    )
    assert "no contrast" in client.post("/page/examples", json=blank).json()["detail"]
    assert model.read_bytes() == before and client.post("/page/examples", json=cat).is_success
    assert client.delete("/page/examples/0", params={"revision": revision}).status_code == 409
    assert client.post("/page/undo").is_success and model.read_bytes() == before


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_memory_stays_flat_under_many_clients(serve, model, objects):
    process, address = serve()
    body = file_of(objects["cup"].image)

    def ask(count):
        connection = http.client.HTTPConnection(address.removeprefix("http://"))
        for _ in range(count):
            connection.request("POST", "/locate", body)
            assert len(json.load(connection.getresponse())["matches"]) == 1
        connection.close()

    def megabytes_after(count):
        with ThreadPoolExecutor(32) as clients:
            list(clients.map(ask, [count] * 32))
        return int(Path(f"/proc/{process.pid}/statm").read_text().split()[1]) * 4096 / 1e6

    settled = megabytes_after(20)
    assert megabytes_after(100) < settled + 5


@pytest.mark.parametrize(("count", "verdict"), [("0+", "pass"), ("0%2B", "pass"), ("0", "fail")])
def test_a_plus_in_a_query_means_or_more(client, scene, count, verdict):
    assert client.post(f"/locate?expect=cup={count}", content=scene).json()["verdict"] == verdict


def test_a_client_that_hangs_up_during_an_upload_is_no_fault(model):
    messages = iter([{"type": "http.request", "body": b"\x89PNG", "more_body": True}])
    request = {"type": "http", "method": "POST", "path": "/locate", "query_string": b""}
    request |= {"scheme": "http", "headers": [(b"host", b"127.0.0.1:8000")]}
    sent = []

    async def receive():
        return next(messages, {"type": "http.disconnect"})

    async def send(message):
        sent.append(message)

    asyncio.run(app_for(model, Address())(request, receive, send))
    assert sent[0]["status"] == 400
