"""schemas/asyncapi.yaml, against AsyncAPI's own JSON Schema, our schemas and the code."""

import json
from functools import reduce
from operator import getitem

import pytest
import yaml
from jsonschema import Draft7Validator, Draft202012Validator

from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import DEFAULT_PARTITIONS, topic_settings
from tests.support.controls import Controlled, key, officers
from tests.support.ledger_play import LedgerGame
from tests.support.npm import file_in_package
from tests.support.real_parts import ROOT
from tests.support.topics import MAIN, Topics

SCHEMAS = ROOT / "schemas"
SPECS = "@asyncapi/specs@6.11.1"
SPECS_SHA256 = "01af8744dc33c0c7eb2e908f6a955319ee58b70ecadc9387d1aeb16c0cd28928"
MESSAGES = {"events": "event", "ledger": "entry", "wallet": "instruction", "meters": "meter"}
# Draft 7 would ignore these without a word.
LATER_KEYWORDS = set(Draft202012Validator.VALIDATORS) - set(Draft7Validator.VALIDATORS)


@pytest.fixture(scope="module")
def asyncapi(tmp_path_factory):
    """A validator from the JSON Schema that AsyncAPI publishes. None of its code is run."""
    folder = tmp_path_factory.mktemp("asyncapi")
    schema = file_in_package(SPECS, SPECS_SHA256, "schemas/3.0.0-without-$id.json", folder)
    return Draft7Validator(json.loads(schema))


@pytest.fixture
def written():
    return yaml.safe_load((SCHEMAS / "asyncapi.yaml").read_text())


@pytest.fixture
def document(written):
    """With each reference replaced by its target, so that one which leads nowhere fails."""

    def resolved(node):
        if not isinstance(node, dict):
            return node
        if "$ref" not in node:
            return {name: resolved(value) for name, value in node.items()}
        if node["$ref"].startswith("#/"):
            return resolved(reduce(getitem, node["$ref"].split("/")[1:], written))
        return json.loads((SCHEMAS / node["$ref"]).read_text())

    return resolved(written)


def message_on(document, channel):
    (message,) = document["channels"][channel]["messages"].values()
    return message


def names_in(node):
    if isinstance(node, dict):
        return set(node) | names_in(list(node.values()))
    return set().union(*map(names_in, node)) if isinstance(node, list) else set()


def test_the_document_is_asyncapi_3(asyncapi, written, document):
    asyncapi.validate(written)
    # Operations must stay references; the rest is also checked with our schemas in place.
    asyncapi.validate(written | {"components": document["components"]})


@pytest.mark.parametrize(
    ("path", "wrong"),
    [
        ("asyncapi", "2.6.0"),
        ("info/version", 1),
        ("operations/sendInstructions/action", "publish"),
        ("channels/wallet/bindings/kafka/partitions", 0),
        ("channels/meters/bindings/kafka/topicConfiguration/cleanup.policy", ["shred"]),
        ("components/messages/meter/bindings/kafka/key", "pit"),
        ("components/messages/meter/payload/schema", {"type": "money"}),
    ],
)
def test_a_broken_document_fails(asyncapi, written, path, wrong):
    *parents, name = path.split("/")
    place = reduce(getitem, parents, written)
    assert name in place
    assert asyncapi.is_valid(written)
    place[name] = wrong
    assert not asyncapi.is_valid(written)


@pytest.mark.parametrize(("channel", "name"), MESSAGES.items())
def test_each_topic_refers_to_its_schema_and_its_examples_fit(written, document, channel, name):
    payload = written["components"]["messages"][name]["payload"]
    assert payload["schema"] == {"$ref": f"json/{name}.schema.json"}
    message = message_on(document, channel)
    schema = message["payload"]["schema"]
    assert schema == json.loads((SCHEMAS / "json" / f"{name}.schema.json").read_text())
    assert not names_in(schema) & LATER_KEYWORDS
    assert message["examples"]
    for example in message["examples"]:
        Draft202012Validator(schema).validate(example["payload"])
        assert not Draft202012Validator(schema).is_valid(example["payload"] | {"v": "one"})
        Draft7Validator(message.get("headers", {})).validate(example.get("headers", {}))
        Draft7Validator(message["bindings"]["kafka"]["key"]).validate(example["payload"]["pit"])


def test_topics_and_their_settings_are_those_that_the_code_creates(document):
    def as_kafka_writes(value):
        return ",".join(value) if isinstance(value, list) else str(value)

    cluster, described = Cluster.at("localhost:9092"), {}
    for name, channel in document["channels"].items():
        kafka = channel["bindings"]["kafka"]
        assert channel["address"] == getattr(cluster, name)
        assert kafka["partitions"] == DEFAULT_PARTITIONS
        described[channel["address"]] = {
            setting: as_kafka_writes(value)
            for setting, value in kafka["topicConfiguration"].items()
        }
    assert described == topic_settings(cluster)
    receiving = document["operations"]["receiveEvents"]["bindings"]["kafka"]
    assert receiving["groupId"]["default"] == cluster.group


def examples(document, channel, pit):
    payloads = [example["payload"] for example in message_on(document, channel)["examples"]]
    assert {each["pit"] for each in payloads} <= {"main", "vip"}
    return [each for each in payloads if each["pit"] == pit]


def check_entry(shown, real):
    assert json.loads(shown["text"]) == json.loads(real.pop("text"))
    assert real.items() <= shown.items()


def test_the_examples_are_of_a_round_as_it_is_really_settled(document):
    game = LedgerGame()
    closed = game.play()
    assert all(event in game.events for event in examples(document, "events", "main"))
    assert examples(document, "wallet", "main") == closed.paid
    assert examples(document, "meters", "main") == [game.store.meter(game.store.head(game.pit))]
    check_entry(*examples(document, "ledger", "main"), closed.entries[0])


def test_the_examples_under_controls_are_really_signed_held_and_resolved(document):
    game = Controlled(
        "vip",
        officers=officers("kim", "lee", may=["controls_published", "hold_resolved"]),
        table_keys={"T1": [key("table-1")]},
        hold_from={"USD": 2000},
    )
    (held,) = game.play().paid
    (released,) = game.resolve(held).paid
    (forfeited,) = game.resolve(*game.play(round="r2").paid, "forfeit").paid
    game.adjust(50_000_000, by=[])

    shown = examples(document, "events", "vip")
    assert [each["type"] for each in shown if each in game.events] == [
        "controls_published",
        "round_closed",
        "hold_resolved",
    ]
    assert examples(document, "wallet", "vip") == [held, released, forfeited]
    refusal = LedgerGame.of(game.events).results[-1]
    check_entry(*examples(document, "ledger", "vip"), refusal.entries[0])


def test_a_forward_has_the_header_and_the_ledger_key_that_are_described(document):
    topics = Topics()
    topics.publish(json.dumps(LedgerGame().events[0]).encode(), partition=1 - MAIN)

    (forward,) = topics.records[MAIN]
    headers = {name: text.decode() for name, text in forward.headers}
    described = message_on(document, "events")["headers"]
    assert set(headers) == set(described["properties"])
    Draft7Validator(described).validate(headers)
    stray = json.loads(topics.ledger()[-1])["pit"]
    assert stray.startswith("stray:")
    Draft7Validator(message_on(document, "ledger")["bindings"]["kafka"]["key"]).validate(stray)
