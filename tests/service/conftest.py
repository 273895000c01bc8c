import pytest
from fastapi.testclient import TestClient

from dedup import Store
from dedup.service.app import make_app


@pytest.fixture
def store(tmp_path):
    return Store(tmp_path / "store")


@pytest.fixture
def client(store):
    with TestClient(make_app(store), "http://127.0.0.1:8000") as client:
        yield client
