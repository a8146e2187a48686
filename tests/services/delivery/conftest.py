import pytest

from roundproof_services.delivery.config import load_config
from roundproof_services.delivery.progress import Bookmark
from roundproof_services.delivery.sender import WebhookSender
from tests.support.deliveries import SECRETS, Deliverers, Wallets, in_background


@pytest.fixture
def wallets():
    with in_background(Wallets()) as server:
        yield server


@pytest.fixture
def deliverers(cluster, tmp_path):
    with Deliverers(cluster, tmp_path) as deliverers:
        yield deliverers


@pytest.fixture
def patience(monkeypatch):
    """Commands wait for a deliverer's answer, however slowly it starts."""
    monkeypatch.setattr("roundproof_services.delivery.requests.ANSWER_SECONDS", 60)


@pytest.fixture
def sender(cluster, wallets, tmp_path, monkeypatch):
    """For acme, in this process, where a test can make its Kafka client fail."""
    for name, secret in SECRETS.items():
        monkeypatch.setenv(name, secret)
    (tmp_path / "wallets.toml").write_text(wallets.settings("acme"))
    route = load_config(tmp_path / "wallets.toml").routes["acme"]
    return WebhookSender(cluster, "acme", route, Bookmark(dict.fromkeys(range(3), 0)), {})
