"""`checkpoint --store`."""

import socket

import pytest

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.store.store import Store
from roundproof_replay.checkpoints import keep_in_file
from roundproof_schemas.errors import Tampered
from tests.support.commands import run
from tests.support.forgery import as_export, exported
from tests.support.signed import APPROVED, Signed, disputed


@pytest.fixture
def signed(tmp_path):
    return Signed(tmp_path, disputed().events)


def store(signed, *source, status=0):
    options = "--pit", "main", "--key", signed.key, "--store"
    return run("checkpoint", *source or signed.source, *options, status=status)


def kept(signed):
    with Store.reading(signed.ledger) as reader:
        return reader.note("main")


def test_it_is_stored_only_when_asked_and_then_follows_the_ledger(signed, tmp_path):
    assert kept(signed) is None
    first = store(signed).out
    run("void", "r1", *signed.source, "--case", "C-1", *APPROVED, "--yes")
    assert store(signed).out == kept(signed) != first
    run("evidence", "r1", *signed.source, "--out", tmp_path / "case.json")
    assert "voided" in signed.verify(tmp_path / "case.json").out
    run("audit", *signed.source, "--trust", signed.verifier)


def test_only_a_ledger_file_that_nobody_is_writing_takes_one(signed, tmp_path):
    export = as_export(tmp_path, exported(signed.ledger))
    assert "an export holds no" in store(signed, "--ledger", export, status=2).err
    with socket.create_server(("127.0.0.1", 0)) as broker:
        kafka = "--kafka", f"127.0.0.1:{broker.getsockname()[1]}"
        assert "Kafka holds no" in store(signed, *kafka, status=2).err
    store(signed, "--ledger", tmp_path / "none.ledger", status=2)
    assert not (tmp_path / "none.ledger").exists()
    assert "--key" in run("checkpoint", *signed.source, "--pit", "main", "--store", status=2).err
    with Store.writing(signed.ledger) as archive:
        assert "such as an archiver" in store(signed, status=3).err
        archive.commit()
    with Store.writing(signed.ledger, for_worker=True) as workers:
        workers.mark_as_copy()
        workers.commit()
    assert "worker's own file" in store(signed, status=2).err
    assert kept(signed) is None


@pytest.mark.parametrize(("end", "status"), [(-15, 1), (None, 3)], ids=["shorter", "longer"])
def test_it_never_replaces_the_checkpoint_of_another_history(signed, tmp_path, end, status):
    (tmp_path / "other").mkdir()
    game = disputed()
    game.play(round="r3")
    other = Signed(tmp_path / "other", game.events[:end])
    with Store.writing(signed.ledger) as writer:
        Checkpoint.load(other.note).keep(writer)
        writer.commit()
    assert store(signed, status=status).out == ""
    with pytest.raises(Tampered, match="do not extend"):  # Had it been stored after the audit.
        keep_in_file(signed.ledger, Checkpoint.load(signed.note))
    assert kept(signed) == other.note.read_text()
