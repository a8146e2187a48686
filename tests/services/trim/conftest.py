import pytest

from tests.services.delivery.conftest import deliverers, wallets
from tests.services.restore.conftest import new_site
from tests.support.trimming import Trimming

__all__ = ["deliverers", "new_site", "wallets"]


@pytest.fixture
def trimming(site):
    site.start()
    return Trimming(site)
