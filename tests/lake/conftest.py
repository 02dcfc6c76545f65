import extensions
import pytest
from object_store import minio


@pytest.fixture(scope="session", autouse=True)
def home(tmp_path_factory):
    extensions.install(tmp_path_factory.mktemp("home"))


@pytest.fixture(scope="session")
def store(tmp_path_factory):
    with minio(tmp_path_factory.mktemp("minio")) as port:
        yield port
