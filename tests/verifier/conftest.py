from random import Random

import pytest

from tests.support.verifier import built
from tests.verifier.agreement.mutations import specimen


@pytest.fixture(scope="session", autouse=True)
def dist():
    """The folder with `roundproof-verify` and `verify.html`. No test here runs without it."""
    return built()


@pytest.fixture(scope="module")
def lines():
    return specimen(Random(1))
