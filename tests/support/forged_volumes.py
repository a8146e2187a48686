"""Ledger files and volumes as the holder of a key could make them, with no audit in the way."""

import json
from contextlib import nullcontext

from msgspec import structs

from roundproof_ledger.codec import decode
from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.store.copying import copy_entry
from roundproof_ledger.store.store import Store
from roundproof_ledger.volumes.documents import opened, signed
from roundproof_ledger.volumes.sealing import Sealer
from roundproof_ledger.volumes.volumes import Volumes
from tests.support.commands import run
from tests.support.forgery import sealed


def lines_of(ledger, pit="pit-1"):
    return run("export", "entries", "--ledger", ledger, "--pit", pit).raw.splitlines()


def changed(lines, seq, change):
    """One pit's lines, of which one is changed and hashed again."""
    secret, entry = bytes.fromhex(json.loads(lines[0])["secret"]), json.loads(lines[seq - 1])
    change(entry)
    return [*lines[: seq - 1], sealed(entry, secret), *lines[seq:]]


def overpaid(lines, after):
    """They, with the first payment after this entry raised, and its `seq`."""

    def raise_it(entry):
        entry["instruction"]["amount"] += 100
        entry["instruction"]["returned"] += 100

    seq = next(at for at, line in enumerate(lines, 1) if at > after and b'"cause"' in line)
    seq += next(at for at, line in enumerate(lines[seq - 1 :]) if b'"instruction":' in line)
    return changed(lines, seq, raise_it), seq


def file_of(lines, path):
    with Store.writing(path) as store:
        for line in lines:
            copy_entry(store, decode(line), line)
        store.commit()
    return path


def volumes_of(ledger, key, location, entries=100):
    signer, volumes = Signer.load(key), Volumes.at(location)
    volumes.location.prepare()
    sealer = Sealer(volumes, signer, entries)
    with Store.reading(ledger) as store:
        for head in map(store.head, store.pits()):
            whole, older = Checkpoint.sign(head.pit, head.size, head.root, signer), None
            while not older or older.last < head.size:
                older = sealer.seal_next(lambda: nullcontext(store), whole, older)
    return location


def sign_again(path, kind, key, **changes):
    signer, document = Signer.load(key), opened(path.read_bytes(), kind, str(path))
    if note := getattr(document, "checkpoint", None):
        old = Checkpoint.parse(note)
        changes.setdefault("checkpoint", Checkpoint.sign(old.pit, old.size, old.root, signer).note)
    document = structs.replace(document, signer=str(signer.verifier), **changes)
    path.write_bytes(signed(document, signer))
