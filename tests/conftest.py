import itertools
import os
from collections import Counter

import pytest
from hypothesis import settings

from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import create_topics
from roundproof_sandbox.local_kafka.broker import LocalKafka
from roundproof_sandbox.local_kafka.distribution import MissingTool, java_command
from tests.support import real_parts
from tests.support.object_store import BUCKET, Relay, seaweed
from tests.support.pages import axe_source
from tests.support.real_parts import missing, needs, program
from tests.support.signed import Signed, disputed
from tests.support.workers import Site

pytest_plugins = ["tests.support.wallet_fixtures"]

settings.register_profile("seeded", derandomize=True, database=None, deadline=None)
settings.load_profile("seeded")

for name in [name for name in os.environ if name.startswith("ROUNDPROOF_")]:
    if name != "ROUNDPROOF_CACHE":
        del os.environ[name]
for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]  # No test may reach anyone's real bucket.

_prefixes = (f"test{number}" for number in itertools.count(1))


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="skip the tests that need a real part")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: exhaustive or large, so `make quick` leaves it out")
    real_parts.are_left_out = config.getoption("quick")
    config.option.loadscopereorder = False  # xdist would start the files with most tests first.


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Hands out the longest files first, so that no process is left to finish one alone."""
    weights = Counter()
    for item in items:
        weights[item.path] += _weight(item)
    items.sort(key=lambda item: (-weights[item.path], item.path))


def _weight(item):
    """A guess at its seconds. One with Java and no shared broker runs a Kafka of its own."""
    if "java" in item.fixturenames:
        return 5 if "broker" in item.fixturenames else 30
    return 5 if item.get_closest_marker("slow") or "chromium" in item.fixturenames else 0.1


@pytest.fixture(scope="session")
def java():
    needs("Java")
    try:
        return java_command()
    except MissingTool as error:
        missing(str(error))


@pytest.fixture(scope="session")
def broker(java, tmp_path_factory):
    """One real Apache Kafka for the whole run."""
    with LocalKafka(tmp_path_factory.mktemp("kafka")) as kafka:
        yield kafka


@pytest.fixture
def cluster(broker):
    """The real broker, with four new topics under a prefix of this test's own."""
    cluster = Cluster.at(broker.address, next(_prefixes))
    create_topics(cluster, partitions=3)
    return cluster


@pytest.fixture
def site(cluster, tmp_path):
    with Site(cluster, tmp_path) as site:
        yield site


@pytest.fixture(scope="session")
def object_store(tmp_path_factory):
    """One real SeaweedFS for the whole run."""
    with seaweed(tmp_path_factory.mktemp("seaweed")) as port:
        yield port


@pytest.fixture
def relay(object_store, monkeypatch):
    """The way to that store, for this process and those that it starts."""
    with Relay(object_store) as relay:
        for name, value in relay.settings.items():
            monkeypatch.setenv(name, value)
        yield relay


@pytest.fixture
def bucket(relay):
    """A location of this test's own."""
    return f"s3://{BUCKET}/{next(_prefixes)}/ledger"


@pytest.fixture
def signed(tmp_path):
    return Signed(tmp_path, disputed().events)


@pytest.fixture(scope="module")  # Playwright keeps an event loop running, which others mind.
def chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=45_000)
    path = program("chromium", "apt install chromium fonts-noto-cjk")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        sandbox = os.geteuid() != 0  # It cannot start as root.
        browser = playwright.chromium.launch(
            executable_path=path, args=quiet, chromium_sandbox=sandbox
        )
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def axe(tmp_path_factory):
    """The source of the accessibility checker."""
    return axe_source(tmp_path_factory.mktemp("axe"))


@pytest.fixture
def page(chromium):
    """A page that fails its test on a dialog or a script error."""
    context, troubles = chromium.new_context(), []
    page = context.new_page()
    page.set_default_timeout(30_000)
    page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
    page.on("pageerror", lambda error: troubles.append(error))
    yield page
    context.close()
    assert troubles == []
