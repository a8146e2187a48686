"""The format as the manual describes it, read without Roundproof's own readers."""

import json
import re
from base64 import b64decode
from collections import Counter
from hashlib import sha256

import duckdb
import pytest
from nacl.signing import VerifyKey

from roundproof_ledger.volumes.tables import TABLES
from tests.support.commands import run
from tests.support.real_parts import ROOT
from tests.support.volumes import Shelved, rough_night

PAGE = (ROOT / "docs/reference/volume-format.md").read_text()


@pytest.fixture(scope="module")
def shelved(tmp_path_factory):
    return Shelved(tmp_path_factory.mktemp("format"), rough_night(40), entries=600)


def test_the_manuals_query_gives_what_the_wallets_were_told(shelved, monkeypatch):
    paid = Counter()
    for each in run("export", "wallet", "--ledger", shelved.ledger).lines:
        paid[each["at"][:10], each["operator"], each["currency"]] += each["amount"]
    monkeypatch.chdir(shelved.folder)
    with duckdb.connect(config={"autoinstall_known_extensions": False}) as database:
        rows = database.sql(re.search(r"```sql\n(.*?)```", PAGE, re.S)[1]).fetchall()
    assert rows == [(*key, paid[key]) for key in sorted(paid)]
    assert len(rows) > 5


def test_manifests_are_signed_and_chained_as_it_says(shelved):
    key = VerifyKey(b64decode(shelved.verifier.split("+", 2)[2])[1:])
    previous, last = None, 0
    for path in shelved.files(".manifest.json", "pit-1"):
        data = path.read_bytes()
        body, manifest = data.rpartition(b',"signature":"')[0], json.loads(data)
        key.verify(b"roundproof manifest\n" + body, b64decode(manifest["signature"]))
        assert (manifest["previous"], manifest["first"]) == (previous, last + 1)
        for field, ending in ("entries", ".jsonl.zst"), ("index", ".index"):
            file = path.with_name(path.name.replace(".manifest.json", ending)).read_bytes()
            assert manifest[field] == {"bytes": len(file), "sha256": sha256(file).hexdigest()}
        previous, last = sha256(data).hexdigest(), manifest["last"]
    assert manifest["volume"] > 1
    assert list(manifest) == first_column_of("Manifests")


def test_it_lists_every_table_of_the_index():
    assert sorted(first_column_of("The index")) == sorted(TABLES)


def first_column_of(heading):
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    cells = re.findall(r"^\| (`.*?) \|", section, re.M)
    return re.findall(r"`(\w+)`", " ".join(cells))
