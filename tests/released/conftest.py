import pytest

from tests.released.observe import unpack


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    return unpack(tmp_path_factory.mktemp("released"))


@pytest.fixture
def sealed(unpacked, monkeypatch):
    """Work in the folder where the release sealed its snapshots, with its store."""
    monkeypatch.chdir(unpacked)
    monkeypatch.setenv("WORLDSEAL_STORE", "store")
    return unpacked
