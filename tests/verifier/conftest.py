import pytest

from tests.support.verifier import built


@pytest.fixture(scope="session", autouse=True)
def dist():
    """The folder with `roundproof-verify` and `verify.html`. No test here runs without it."""
    return built()
