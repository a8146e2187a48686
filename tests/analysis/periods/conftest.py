import pytest

from roundproof_analysis import period_reader
from roundproof_ledger.store.hours import filing, index
from tests.support.days import Days, rough_days


@pytest.fixture(scope="module", params=[(1, False), (2, False), (3, True), (4, True), (6, True)])
def days(request, tmp_path_factory):
    """Its spans are as narrow as can be, so that an event that is not filed is not read by luck."""
    seed, controls = request.param
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(filing, "BLOCK_BITS", 0)
        patch.setattr(index, "BLOCK_BITS", 0)
        patch.setattr(period_reader, "JOINED_GAP", 0)
        patch.setattr(period_reader, "SHORT_SPAN", 3)
        yield Days(tmp_path_factory.mktemp("days"), rough_days(seed, controls=controls))
