from contextlib import ExitStack

import pytest

from tests.support.witnesses import LiteWitness


@pytest.fixture
def start_witness():
    with ExitStack() as stack:
        yield lambda name: stack.enter_context(LiteWitness(name))
