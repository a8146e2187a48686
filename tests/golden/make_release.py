"""Writes all else that a release stores: `python -m tests.golden.make_release FOLDER`.

NEVER RUN THIS OVER RELEASED FILES: a new format gets a new folder, such as `release-3`. It needs
Linux, Java and `litewitness`. Its keys and secrets are the tests' own, and guard nothing.
"""

import os
import shutil
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest import mock
from urllib.parse import urlsplit

from roundproof_sandbox.processes import spawn, stop
from tests.golden.make import night
from tests.golden.make_site import ARCHIVER, keep, write_site
from tests.services.console.conftest import Served
from tests.support.cases import settled
from tests.support.commands import COMMAND, run
from tests.support.controls import key, key_file
from tests.support.witnesses import LiteWitness, policy_file

PASSPHRASE = "caf\u00e9 horse"
LINK_SECRET = "a secret for golden links, and no others"


def write_embedded(out, witness):
    """With every table that a whole file has gained since release 1."""
    game, held = night()
    ledger, origin = settled(Path(), game.events), "embedded.example"
    witness.learn(policy := policy_file(Path("policy"), key(ARCHIVER), [witness], origin=origin))
    signing = "--key", key_file(Path(), ARCHIVER), "--origin", origin, "--policy", policy
    run("checkpoint", "--ledger", ledger, "--pit", "main", *signing, "--store")
    policy_file(policy, key(ARCHIVER), [witness.key], origin=origin)
    files = {"ledger.sqlite.xz": ledger.read_bytes(), "policy": policy.read_bytes()}
    keep(out / "embedded", files)
    return ledger, held


def write_officers_files(out, ledger, held):
    asking = "--key", key_file(Path(), "kim"), "--approved-by=lee", "--reason=on video", "--yes"
    run("holds", "release", held["hold"], *asking, "--ledger", ledger, "--out", "request")
    with mock.patch.dict(os.environ, ROUNDPROOF_KEY_PASSPHRASE=PASSPHRASE):
        verifier = run("keygen", "--name", "kim", "--out", "locked", "--passphrase").raw
    files = {
        "release.request": Path("request").read_bytes(),
        "controls.toml": run("controls", "show", "--ledger", ledger).raw,
        "locked.key": Path("locked").read_bytes(),
        "locked.pub": verifier,
    }
    keep(out / "officers", files)


def write_operators_files(out, ledger):
    serving = "--ledger", str(ledger), "--listen", "127.0.0.1:0", "--link-secret", "env:SECRET"
    log = Path("console.log")
    console = spawn([*COMMAND, "console", *serving], log, os.environ | {"SECRET": LINK_SECRET})
    try:
        asked = {"operator": "acme", "player": "ann", "lang": "zh", "zone": "Asia/Macau"}
        url = Served(console, log).post("/api/v1/pits/main/rounds/r0/links", asked).json["url"]
    finally:
        stop(console)
    files = {
        "link.txt": f"{urlsplit(url).path}\n".encode(),
        "statement.jsonl": run("export", "statement", "--operator=acme", "--ledger", ledger).raw,
    }
    keep(out / "operators", files)


def main(out):
    if out.exists():
        sys.exit(f"{out} exists, and golden files are never written again.")
    with (
        TemporaryDirectory() as scratch,
        chdir(scratch),
        LiteWitness("north") as north,
        LiteWitness("south") as south,
    ):
        draft = Path(scratch, "draft")
        ledger, held = write_embedded(draft, north)
        write_officers_files(draft, ledger, held)
        write_operators_files(draft, ledger)
        write_site(draft, {"north": north, "south": south})
        shutil.copytree(draft, out)


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
