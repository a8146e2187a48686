import itertools
from contextlib import ExitStack

import pytest

from roundproof_client.connection.cluster import Cluster
from tests.support.workers import Site


@pytest.fixture
def new_site(cluster, tmp_path):
    """Makes sites under further prefixes, whose topics do not exist yet."""
    numbers = itertools.count(1)
    with ExitStack() as stack:

        def new_site():
            prefix = f"{cluster.prefix}-new{next(numbers)}"
            (tmp_path / prefix).mkdir()
            return stack.enter_context(Site(Cluster.at(cluster.kafka, prefix), tmp_path / prefix))

        yield new_site
