"""A real broker with TLS, SCRAM, PLAIN, client certificates and the ACLs that the manual gives."""

import json
import os
import re
import subprocess
from contextlib import closing
from types import SimpleNamespace

import pytest
from kafka import KafkaProducer
from kafka.admin import (
    ACL,
    ACLOperation,
    ACLPermissionType,
    ACLResourcePatternType,
    ResourcePattern,
    ResourceType,
    ScramMechanism,
    UserScramCredentialUpsertion,
)
from kafka.errors import TopicAuthorizationFailedError

import roundproof
from roundproof_client.connection.clients import admin
from roundproof_client.connection.cluster import Cluster
from roundproof_client.topics import create_topics
from roundproof_sandbox.local_kafka.broker import LocalKafka
from roundproof_sandbox.processes import free_ports
from roundproof_services.delivery.bookmarks import Bookmarks
from roundproof_services.delivery.notes import Copy
from roundproof_services.delivery.progress import Bookmark
from roundproof_services.delivery.sequencing import Seqs
from roundproof_services.delivery.write_offs import WriteOff, read_write_offs, store_write_offs
from roundproof_services.worker.safety import check_history, check_topics
from tests.support.cases import events_of, settled
from tests.support.certificates import make_certificates
from tests.support.commands import COMMAND, run, wait_for
from tests.support.deliveries import for_players
from tests.support.play import APPROVAL, Game
from tests.support.real_parts import ROOT
from tests.support.signed import disputed
from tests.support.volumes import Keyed
from tests.support.workers import Worker

PASSWORD = "correct horse battery"
SECURITY = "org.apache.kafka.common.security"


def documented_acls(prefix="roundproof"):
    table = (ROOT / "docs" / "operations" / "security.md").read_text()
    for role, kind, name, operations in re.findall(
        r"\| (\w+) \| ([\w-]+) \| `(.*)` \| (.*) \|", table
    ):
        how = ACLResourcePatternType["PREFIXED" if name.endswith("*") else "LITERAL"]
        resource = ResourcePattern(
            ResourceType[kind.upper().replace("-", "_")],
            name.rstrip("*").replace("roundproof", prefix),
            how,
        )
        for operation in operations.replace("eC", "e_C").upper().split(", "):
            yield ACL(
                f"User:{role}", "*", ACLOperation[operation], ACLPermissionType.ALLOW, resource
            )


@pytest.fixture(scope="module")
def secure(java, tmp_path_factory):
    folder = make_certificates(tmp_path_factory.mktemp("secure"))
    kafka, (sasl, mutual) = LocalKafka(folder / "kafka"), free_ports(2)
    settings = kafka.nodes[0].properties
    for name in ("listeners", "advertised.listeners"):
        settings[name] += f",SASL_SSL://127.0.0.1:{sasl},SSL://127.0.0.1:{mutual}"
    protocols = "PLAINTEXT:PLAINTEXT,CONTROLLER:PLAINTEXT,SASL_SSL:SASL_SSL,SSL:SSL"
    jaas = "listener.name.sasl_ssl.{}.sasl.jaas.config".format
    settings |= {
        "listener.security.protocol.map": protocols,
        "authorizer.class.name": "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
        "super.users": "User:ANONYMOUS",  # The plain listener, which sets this test up.
        "sasl.enabled.mechanisms": "SCRAM-SHA-512,PLAIN",
        jaas("scram-sha-512"): f"{SECURITY}.scram.ScramLoginModule required;",
        jaas("plain"): f'{SECURITY}.plain.PlainLoginModule required user_auditor="{PASSWORD}";',
        "ssl.keystore.type": "PEM",
        "ssl.keystore.location": folder / "server.pem",
        "ssl.truststore.type": "PEM",
        "ssl.truststore.location": folder / "ca.crt",
        "listener.name.ssl.ssl.client.auth": "required",
        "ssl.principal.mapping.rules": "RULE:^CN=(.*)$/$1/",
    }
    with kafka:
        create_topics(Cluster.at(kafka.address), 2)
        acls = [*documented_acls(), *documented_acls("moved"), *documented_acls("short")]
        with admin(Cluster.at(kafka.address)) as client:
            assert not client.create_acls(acls)["failed"]
            client.alter_user_scram_credentials(
                [
                    UserScramCredentialUpsertion(user, ScramMechanism.SCRAM_SHA_512, PASSWORD)
                    for user in {acl.principal.removeprefix("User:") for acl in acls}
                ]
            )
        (folder / "password").write_text(PASSWORD + "\n")
        yield SimpleNamespace(folder=folder, sasl=f"127.0.0.1:{sasl}", mutual=f"127.0.0.1:{mutual}")


@pytest.fixture
def sign_in(secure, monkeypatch):
    def sign_in(role, **changes):
        usual = {"KAFKA": secure.sasl, "TLS_CA": secure.folder / "ca.crt", "SASL_USERNAME": role}
        usual |= {"SASL_PASSWORD_FILE": secure.folder / "password", "TIMEOUT": 10}
        for name, value in (usual | changes).items():
            monkeypatch.setenv(f"ROUNDPROOF_{name}", str(value))

    return sign_in


def test_each_role_can_do_its_work_and_no_secret_reaches_a_log(sign_in, tmp_path):
    sign_in("worker", SASL_PASSWORD=PASSWORD, SASL_PASSWORD_FILE="")
    worker = Worker([*COMMAND, "worker", "--verbose"], tmp_path / "worker", dict(os.environ))
    try:
        sign_in("game")
        with roundproof.VerdictReader() as verdicts, roundproof.Publisher() as publisher:
            receipts = publisher.publish_all(events_of("mis-scan").read_bytes().splitlines())
            last = verdicts.verdict_of(receipts[-1])
            assert last.verdict == "accepted"
        with roundproof.LivePit(last.pit) as pit:
            assert pit.view().as_of >= last.seq
        sign_in("wallet")
        assert len(wait_for(lambda: run("export", "wallet").lines, "the instruction")) == 1
        sign_in("auditor")
        assert run("audit", "--json").json["events"] == len(receipts)
        sign_in("deliverer")
        with closing(Bookmarks(Cluster.at(None))) as bookmarks:
            seqs = {0: Seqs(0, {"main": 1})}
            copy = bookmarks.write_seqs("acme", seqs, sparing=Copy())
            assert bookmarks.read_seqs("acme", copy) == seqs
            bookmarks.write("acme", Bookmark({0: 0}, "for the test"))
        sign_in("cashier")
        names = {"operator": "acme", "id": "main-1", "at": "2026-03-01T20:00:00Z", "answer": None}
        write_off = WriteOff(**names | APPROVAL, instruction=for_players("a")[0].decode())
        assert store_write_offs(Cluster.at(None), [write_off]) == [write_off]
        sign_in("deliverer")
        assert read_write_offs(Cluster.at(None)) == [write_off]
        sign_in("wallet")  # Like a deliverer with older ACLs, which relies on this kind of error.
        with pytest.raises(roundproof.BadInput, match="does not allow"):
            read_write_offs(Cluster.at(None))
        sign_in("monitor")
        status = run("status", "--json").json
        assert status["pits"][0]["owner"]
        assert status["deliveries"][0]["parked"] == "for the test"
    finally:
        assert worker.stop() == 0
    assert "Authenticated" in worker.log
    assert PASSWORD not in worker.log


def test_a_restorer_can_fill_new_topics(sign_in, tmp_path):
    sign_in("restorer")
    ledger = settled(tmp_path, disputed().events)
    assert "Restored" in run("restore", ledger, "--prefix", "moved").out
    assert "Nothing was changed" in run("restore", ledger, "--prefix", "moved").out


def test_a_trimmer_can_trim_and_each_role_reads_on(sign_in, tmp_path, monkeypatch):
    monkeypatch.setenv("ROUNDPROOF_PREFIX", "short")
    keyed, location, game = Keyed(tmp_path), tmp_path / "volumes", Game()
    game.play()
    sign_in("restorer")
    create_topics(Cluster.at(None), 2)
    sign_in("worker")
    command = [*COMMAND, "worker", *keyed.trusting(location)]
    worker = Worker(command, tmp_path / "worker", dict(os.environ))
    try:
        sign_in("game")
        with roundproof.VerdictReader() as verdicts, roundproof.Publisher() as publisher:
            verdicts.verdict_of(publisher.publish_all(game.events)[-1])
    finally:
        assert worker.stop() == 0
    sign_in("wallet")
    with roundproof.WalletConsumer() as consumer:
        _, position = next(iter(consumer))
    sign_in("auditor")
    run("archive", "--ledger", tmp_path / "archive", *keyed.sealing(location))
    trimming = "trim", *keyed.trusting(location), "--keep=0s", "--wallet", "--json"
    assert "does not allow auditor" in run(*trimming, status=2).err
    sign_in("trimmer")
    assert [cut["to"] > 0 for cut in run(*trimming).json["cuts"]] == [True] * 3
    sign_in("game")
    with roundproof.LivePit("main") as pit:
        assert pit.view().rules
    sign_in("wallet")
    with roundproof.WalletConsumer(positions=[position]) as consumer:
        assert list(consumer.until_now()) == []
    with closing(Bookmarks(Cluster.at(None))) as bookmarks, pytest.raises(roundproof.BadInput):
        bookmarks.read("acme")  # So a trimmer without this right cannot think that all is sent.
    sign_in("auditor")
    assert str(location) in run("export", "entries", status=3).err
    sign_in("monitor")
    assert run("status", "--json").json["pits"][0]["lag"] == 0
    sign_in("worker")
    assert check_history(Cluster.at(None), check_topics(Cluster.at(None))) is None


def test_a_game_server_cannot_write_to_the_wallet_topic_nor_a_wallet_read_the_ledger(sign_in):
    sign_in("game")
    producer = KafkaProducer(**Cluster.at(None).client_options(), max_block_ms=5000)
    with pytest.raises(TopicAuthorizationFailedError):
        producer.send("roundproof.wallet", json.dumps({"amount": 10**9}).encode()).get(10)
    producer.close()
    sign_in("wallet")
    assert "does not allow wallet" in run("audit", status=2).err
    assert "does not allow wallet" in run("publish", events_of("mis-scan"), status=2).err


def test_plain_and_mutual_tls(sign_in, secure):
    sign_in("auditor", SASL_MECHANISM="PLAIN")
    run("audit")
    key = {"TLS_KEY": secure.folder / "auditor.key", "TLS_KEY_PASSWORD": "key secret"}
    sign_in(
        "",
        SASL_PASSWORD_FILE="",
        KAFKA=secure.mutual,
        TLS_CERT=secure.folder / "auditor.crt",
        **key,
    )
    run("audit")


@pytest.mark.parametrize(
    ("changes", "status", "words"),
    [
        (
            {"SASL_PASSWORD_FILE": "", "SASL_PASSWORD": "hunter2", "TIMEOUT": 1},
            2,
            "refused to sign in auditor",
        ),
        ({"TLS_CA": "", "TLS": "true", "TIMEOUT": 1}, 2, "is not trusted"),
        ({"TLS_CA": "", "TIMEOUT": 1}, 3, "whether it wants TLS"),
        ({"TLS_CA": "/no/such/file"}, 2, "ROUNDPROOF_TLS_CA cannot be used"),
        ({"SASL_USERNAME": "", "SASL_PASSWORD": "hunter2"}, 2, "must be set together"),
    ],
)
def test_a_wrong_setting_gets_one_sentence(changes, status, words, sign_in):
    sign_in("auditor", **changes)
    done = subprocess.run([*COMMAND, "export", "entries"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (status, 1), done.stderr
    assert words in done.stderr
    assert "hunter2" not in done.stderr
