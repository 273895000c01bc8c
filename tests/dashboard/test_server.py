import socket
import subprocess
import sys
from contextlib import closing
from http.client import HTTPConnection

import pytest
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.responses import PlainTextResponse
from starlette.routing import Route, WebSocketRoute
from starlette.testclient import TestClient
from starlette.websockets import WebSocketDisconnect

from dashboard.gate import Password, SameOrigin
from dedup import DedupError
from dedup.cli.dashboard import launch


async def greet(websocket):
    await websocket.accept()
    await websocket.send_text("inside")


def behind(*gates):
    routes = [Route("/page", lambda request: PlainTextResponse("inside")), WebSocketRoute("/stream", greet)]
    return TestClient(Starlette(routes=routes, middleware=gates))


def is_let_in(client, **headers):
    try:
        with client.websocket_connect("/stream", headers=headers) as websocket:
            return websocket.receive_text() == "inside"
    except WebSocketDisconnect:
        return False


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "news.example"])
def test_any_address_but_loopback_needs_a_password(tmp_path, monkeypatch, host):
    monkeypatch.setenv("DEDUP_PASSWORD", "")
    with pytest.raises(DedupError, match="DEDUP_PASSWORD"):
        launch(tmp_path, 8501, host)
    monkeypatch.setenv("DEDUP_PASSWORD", "s3cret")
    command, environment = launch(tmp_path, 8501, host)
    assert environment["DEDUP_PASSWORD"] == "s3cret"
    assert "s3cret" not in " ".join(command)


def test_a_port_in_use_gets_one_message():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        command = [sys.executable, "-m", "dedup", "dashboard", "--port", str(taken.getsockname()[1])]
        done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 2
    assert done.stderr.endswith("Address already in use. Choose another --port or --host.\n")


def test_only_the_dashboards_own_pages_may_open_a_socket():
    client = behind(Middleware(SameOrigin))
    assert is_let_in(client, origin="http://testserver")
    assert not is_let_in(client, origin="http://testserver:3000")


def test_without_a_password_it_answers_only_to_the_names_of_loopback(serve):
    port = int(serve().rpartition(":")[2])

    def status(host):
        key = {"Sec-WebSocket-Key": "A" * 22 + "==", "Sec-WebSocket-Version": "13"}
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            upgrade = {"Host": host, "Connection": "Upgrade", "Upgrade": "websocket"}
            connection.request("GET", "/_stcore/stream", headers=upgrade | key)
            return connection.getresponse().status

    assert (status("localhost"), status("other.invalid")) == (101, 403)


def test_nothing_is_served_before_the_right_password():
    client = behind(Middleware(Password, "口令 & more", 8501))
    assert client.get("/page").status_code == 401
    assert client.post("/page", data={"password": "口令"}).status_code == 401
    assert not is_let_in(client)
    answer = client.post("/page?id=7", data={"password": "口令 & more"})
    assert (answer.text, answer.url.query) == ("inside", b"id=7")
    assert is_let_in(client)
