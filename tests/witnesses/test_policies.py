"""Reading and writing a policy."""

from base64 import b64encode
from itertools import combinations

import pytest

from roundproof_ledger.proofs.policies import Policy
from roundproof_sandbox.simulator import insecure_keys
from tests.support.commands import run
from tests.support.signed import Signed, disputed
from tests.support.witnesses import ORIGIN, Cosigner

LOG = insecure_keys.verifier("ledger.example/main")
A, B, C = (f"witness {name} {Cosigner(name).key}" for name in "abc")
POST_QUANTUM = f"pq.example+0badc0de+{b64encode(bytes([6]) + bytes(1312)).decode()}"


def quorums(policy):
    return {
        "".join(each.name for each in some)
        for count in range(4)
        for some in combinations(policy.witnesses, count)
        if policy.is_met_by(some)
    }


@pytest.mark.parametrize(
    ("lines", "enough"),
    [
        ("quorum b", "b ab bc abc"),
        ("group g 2 a b c\nquorum g", "ab ac bc abc"),
        ("group g all a c\nquorum g", "ac abc"),
        ("group g any a b\ngroup top all g c\nquorum top", "ac bc abc"),
    ],
)
def test_a_quorum_is_a_witness_or_groups_of_them(lines, enough):
    assert quorums(Policy.parse(f"{A}\n{B}\n{C}\n{lines}\n")) == set(enough.split())


def test_a_quorum_of_none_needs_nobody():
    assert "" in quorums(Policy.parse(f"{A}\nquorum none"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_editor_may_change_its_spelling(tmp_path, encoding):
    text = f" # 见证\r\n\r\n\tlog  {LOG} https://x.example \r\n{A}\thttp://a.example\r\nquorum a"
    (tmp_path / "policy").write_bytes(text.encode(encoding))
    policy = Policy.load(tmp_path / "policy")
    assert (list(map(str, policy.logs)), policy.witnesses[0].url) == ([LOG], "http://a.example")


def test_a_witness_of_an_unknown_kind_may_be_listed():
    (witness,) = Policy.parse(f"witness pq {POST_QUANTUM}\nquorum pq\n").witnesses
    assert not witness.is_known


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no quorum line"),
        (f"quorum a\n{A}", "line 1, a is no witness or group of an earlier line"),
        (f"{A}\nquorum a\nquorum a", "line 3, there is a second quorum"),
        (f"{A}\n{A.replace(' a ', ' again ')}", "would count twice"),
        (f"{A}\ngroup g 2 a a", "a is a member twice"),
        (f"{A}\ngroup g any a\ngroup h any a", "a is a member twice"),
        (f"{A}\n{B}\ngroup g 3 a b", "1 to 2 members"),
        (f"{A}\ngroup g 0 a", "1 to 1 members"),
        (f"{A}\ngroup g any none", "none is no witness"),
        (f"{A}\ngroup a any a", "the name a is taken"),
        (A.replace(" a ", " none "), "the name none is taken"),
        (f"{A}\ngroup g any", "group NAME K MEMBER"),
        (f"log {LOG}\nlog {LOG}", "there already"),
        (f"log {Cosigner('a').key}", "not an Ed25519 verifier key"),
        (f"witness a {LOG}", "a log's kind of key"),
        (A.replace("example/a", "example/b"), "its id does not fit"),
        (f"{A} http://a.example # ours", "witness NAME KEY"),
        ("# \x1b[2J\nquorum none", "control character"),
        ("witness a PRIVATE+KEY+a+00000000+AAAA", "private key"),
        ("require two", "the first word should be"),
    ],
)
def test_a_wrong_policy_is_refused_with_its_line_and_cause(tmp_path, text, cause):
    (tmp_path / "policy").write_text(text)
    refusal = run("verify", tmp_path / "none.json", "--policy", tmp_path / "policy", status=2).err
    assert "is not a policy" in refusal
    assert cause in refusal


def test_a_written_policy_has_each_pit_and_needs_most_witnesses(tmp_path):
    night = Signed(tmp_path, disputed().events + disputed("west").events)
    witnesses = (
        "--witness",
        f"a {Cosigner('a')} https://a.example",
        "--witness",
        f"b {Cosigner('b')}",
    )
    writing = "policy", *night.source, "--trust", night.verifier, *witnesses
    assert "Give --origin" in run(*writing, status=2).err
    run(
        "checkpoint",
        *night.source,
        "--pit",
        "main",
        "--key",
        night.key,
        "--origin",
        ORIGIN,
        "--store",
    )
    policy = Policy.parse(run(*writing, "--witness", f"c {Cosigner('c')}", "--pit", "new").out)
    assert [log.name for log in policy.logs] == [
        f"{ORIGIN}/{pit}" for pit in ("main", "new", "west")
    ]
    assert quorums(policy) == {"ab", "ac", "bc", "abc"}
    assert quorums(Policy.parse(run(*writing, "--quorum", "any").out)) == {"a", "b", "ab"}
    assert "1 to 2 members" in run(*writing, "--quorum", 3, status=2).err
    assert "count twice" in run(*writing, "--witness", Cosigner("a"), status=2).err
