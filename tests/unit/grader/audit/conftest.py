import pytest

from tests.support.audits import seal_each_way


@pytest.fixture(scope="session")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("audits")


@pytest.fixture(scope="session")
def honest(home):
    return seal_each_way(home)
