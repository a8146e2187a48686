"""What the terminal and the stand-alone page say first, and findings in words."""

import re

import pytest

from roundproof_replay.findings import Finding
from roundproof_replay.rounds.evidence import verify
from roundproof_replay.story.findings import finding_in_words
from roundproof_replay.story.report import report_on
from roundproof_replay.trust import Trust
from roundproof_replay.wording import Words
from tests.support.cases import settled
from tests.support.commands import run
from tests.support.play import Game
from tests.support.signed import Signed, disputed


def test_the_terminal_takes_back_and_dates_a_later_day_in_the_readers_zone(tmp_path):
    game = Game()
    game.play()
    game.void(id="case:C-9", at="2026-07-01T23:30:00Z")
    source = "--ledger", settled(tmp_path, game.events)
    out = run("replay", "r1", *source, "--zone", "UTC+8").out
    assert "acme/ann: staked USD 30.00; reached the wallet USD 30.00; net USD 0.00" in out
    assert "for acme takes back USD 20.00." in out
    assert re.search(r"2026-07-02 07:30:00.000 .* voided.*\(case C-9\)", out)
    assert re.search(r"  04:00:03.000 .*\(debit d3\)", out)
    assert "Asia/Macau" in run("replay", "r1", *source, "--zone", "Macao?", status=2).err


def test_evidence_that_ends_early_gives_no_net(tmp_path):
    game = Game()
    game.open()
    game.ante()
    signed = Signed(tmp_path, game.events)
    report = report_on(verify(signed.evidence(), Trust.of([signed.verifier])), Words())
    assert report.statements[0].totals == [{"staked": "USD 10.00", "paid": "USD 0.00"}]
    assert "not the round's result" in report.caveats[0]


def test_one_players_evidence_speaks_of_them_alone_and_not_of_later(tmp_path):
    signed = Signed(tmp_path, disputed().events)
    file = signed.evidence("--operator", "acme", "--player", "ann")
    report = report_on(verify(file, Trust.of([signed.verifier])), Words())
    assert [each.player for each in report.statements] == [("acme", "ann")]
    assert "cannot rule out a later payment" in report.caveats[0]


def test_an_untrusted_signature_is_named_in_chinese(tmp_path):
    signed = Signed(tmp_path, disputed().events)
    other = run("keygen", "--name", "other.example", "--out", tmp_path / "other.key").out.strip()
    (finding,) = verify(signed.evidence(), Trust.of([other])).findings
    assert finding_in_words(finding, Words()) == finding.problem
    assert finding_in_words(finding, Words("zh")) == "检查点没有可信密钥的有效签名。"


@pytest.mark.parametrize("verdict", ["mismatch", "tampered", "incomplete"])
@pytest.mark.parametrize("field", [None, "hash", "after.meter", "instruction.lines[0].returned"])
def test_no_finding_has_english_in_chinese(verdict, field):
    finding = Finding(verdict, "Something unforeseen happened.", "7", 12, field, 5, 6)
    assert not re.search("[a-zA-Z]", finding_in_words(finding, Words("zh")))
