"""Two people, two machines: signing a request, approving it, and resolving holds."""

import json

import pytest

from tests.support.cases import settled
from tests.support.commands import run
from tests.support.controls import ORIGIN, controls, key, key_file, officers, reviewed, sign
from tests.support.forgery import as_export, exported
from tests.support.play import Game
from tests.support.signed import APPROVED

ADJUST = "adjust", "r3", "--operator=acme", "--player=ann", "--currency=USD", "--amount=700"


class Office:
    def __init__(self, folder, game):
        self.folder, self.game, self.request = folder, game, folder / "request"
        self.ledger = settled(folder, game.events)
        self.source = "--ledger", self.ledger

    def keys(self, *people):
        return [part for who in people for part in ("--key", key_file(self.folder, who))]

    def ask(self, *command, source=None, **options):
        who = *self.keys("kim"), "--approved-by=lee", "--reason=Seen", "--yes"
        return run(*command, *who, "--out", self.request, *source or self.source, **options)

    def approve(self, who="lee", **options):
        return run("approve", self.request, *self.keys(who), *self.source, "--yes", **options)

    def do(self, *command, **options):
        return run(
            *command, *self.keys("kim", "lee"), "--reason=Seen", *self.source, "--yes", **options
        )

    def hold(self, round):
        listed = run("holds", "list", "--all", *self.source, "--json").lines
        return next(each["hold"] for each in listed if each["round"] == round)

    def file(self, name, fields):
        (self.folder / name).write_text(json.dumps(fields))
        return self.folder / name


@pytest.fixture
def office(tmp_path):
    return Office(tmp_path, reviewed())


COMMANDS = {
    "void": lambda _: ("void", "r1", "r3", "r4", "--case=c"),
    "correct": lambda _: ("correct", "r3", "--river", "5c", "--case=c"),
    "adjust": lambda _: (*ADJUST, "--case=c"),
    "jackpot-adjust": lambda _: ("jackpot-adjust", "--meter=5", "--case=c"),
    "release": lambda office: ("holds", "release", office.hold("r3"), office.hold("r4")),
    "forfeit": lambda office: ("holds", "forfeit", office.hold("r3")),
    "rules": lambda office: ("rules", "publish", office.file("r", Game().events[0]["rules"])),
    "controls": lambda office: ("controls", "publish", office.file("c", controls())),
}


@pytest.mark.parametrize("name", COMMANDS)
def test_a_request_does_nothing_until_it_is_approved_and_then_does_it_once(name, office):
    before, command = exported(office.ledger), COMMANDS[name](office)
    assert "takes no typed name" in run(*command, *APPROVED, *office.source, "--yes", status=2).err
    alone = *command, *office.keys("kim"), *APPROVED, *office.source, "--yes"
    assert "needs the signature of lee" in run(*alone, status=2).err
    office.ask(*command, source=("--ledger", as_export(office.folder, before)))
    second_copy = office.request.read_bytes()
    assert "would be accepted" in office.ask(*command).out
    declined = "approve", office.request, *office.keys("lee"), *office.source
    assert "Signed so far by kim." in run(*declined, stdin=b"n\n", status=3).out
    assert exported(office.ledger) == before
    assert "accepted, as entry" in office.approve().out
    after = exported(office.ledger)
    office.approve()
    office.request.write_bytes(second_copy)
    office.approve()
    office.do(*command)
    assert before != after == exported(office.ledger)
    run("audit", *office.source)


def test_approve_shows_every_field_and_the_effect_as_it_is_now(office):
    office.ask("void", "r3", "--case=c")
    event = json.loads(office.request.read_bytes())
    dated = event | {"at": "2020-01-01T00:00:00Z", "meta": {"note": "\x1b[2J"}}
    office.request.write_text(json.dumps(sign(dated, "kim"), indent=2), "utf-16")
    office.do("holds", "release", office.hold("r3"))
    shown = " ".join(office.approve().out.split())
    assert all(
        f"{name} {event[name]}" in shown for name in ("type", "id", "origin", "under", "round")
    )
    assert "WARNING: it is dated 2020-01-01" in shown
    assert '"note": "\\u001b[2J"' in shown
    assert "wallets change by USD -1,030." in shown


@pytest.mark.parametrize(
    ("who", "words"),
    [("ana", "the request names kim and lee"), ("lee#other", "not the key of an officer")],
)
def test_a_key_that_would_not_count_does_not_sign(who, words, office):
    office.ask(*ADJUST, "--case=c")
    assert words in office.approve(who, status=2).err


def test_a_request_that_was_changed_forged_or_overtaken_is_not_sent(office):
    office.ask(*ADJUST, "--case=c")
    text, before = office.request.read_text(), exported(office.ledger)
    event = json.loads(text)
    office.request.write_text(text.replace("700", "70000", 1).replace(":700,", ":70000,"))
    assert "changed after it was signed" in office.approve(status=2).err
    for change, words in ({"under": 2}, "make it again"), ({"origin": "x"}, "deployment x"):
        office.request.write_text(json.dumps(sign(event | change, "kim")))
        assert words in office.approve(status=2).err
    office.request.write_text(json.dumps(sign(event, "kim#forged")))
    shown = office.approve().out
    assert "kim (with a key that does not count)" in shown
    assert "needs the signature of kim" in shown
    assert exported(office.ledger) == before
    office.do("controls", "publish", office.file("c", controls()))
    office.request.write_text(text)
    assert "New controls cancel every request" in office.approve(status=2).err


def test_a_case_that_a_stranger_sent_unsigned_is_still_free(office):
    office.game.adjust(9, id="case:c", round="r3", by=[])
    settled(office.folder, office.game.events[-1:])
    assert "accepted, as entry" in office.do(*ADJUST, "--case=c").out


def test_new_officers_sign_too(office):
    office.ask("controls", "publish", office.file("c", controls(officers=officers("kim", "bo"))))
    shown = office.approve().out
    assert "1 more of the new officers (bo)" in shown
    assert "Only 2 officers" in shown
    assert "accepted, as entry" in office.approve("bo").out


def test_two_officers_can_close_a_round_whose_table_cannot(office):
    office.request.write_text(json.dumps(office.game.draft("round_closed", by=["kim"])))
    assert "Round r4 of pit main: accepted" in office.approve().out


def test_a_pit_without_controls_takes_no_key_and_a_request_overwrites_only_a_request(office):
    settled(office.folder, Game("old").events)
    adjust = "jackpot-adjust", "--meter=5", "--case=c"
    assert "has no controls" in office.do(*adjust, "--pit=old", status=2).err
    run(*adjust, "--pit=old", *APPROVED, *office.source, "--yes")
    folder = office.folder
    for precious in office.ledger, key_file(folder, "ana"), folder / "night.jsonl":
        office.request = precious
        assert "not overwritten" in office.ask(*adjust, "--pit=main", status=2).err


def test_the_list_gives_each_waiting_hold_its_age_round_and_verdict(office):
    listed = run("holds", "list", *office.source, "--json").lines
    assert [(e["round"], e["of"], e["verdict"]) for e in listed] == [
        ("r3", "win", "verified"),
        ("r4", "refund", "verified"),
    ]
    assert listed[1]["amount"] == 200_000
    assert listed[0]["age_seconds"] > listed[1]["age_seconds"] > 0
    office.do("void", "r3", "--case=c")
    everything = run("holds", "list", "--all", *office.source, "--json").lines
    assert [each["status"] for each in everything] == ["released", "forfeited", "empty", "waiting"]
    assert "withholds nothing" in office.do("holds", "release", listed[0]["hold"], status=2).err
    assert "is final" in office.do("holds", "release", office.hold("r2"), status=2).err
    assert "no hold x" in office.do("holds", "release", "x", status=2).err


def test_previews_tell_of_holds_and_of_a_forfeited_share(office):
    hold = office.hold("r3")
    assert f"hold {hold} in this round withholds USD 1,030." in office.do(*ADJUST, "--case=a").out
    before = run("jackpot", *office.source, "--json").json
    shown = office.do("holds", "forfeit", hold).out
    assert "replay verdict is verified" in shown
    command = shown.partition("players: roundproof ")[2].splitlines()[0].split()
    office.do(*command, "--case=back")
    share = next(
        each for each in run("export", "wallet", *office.source).lines if each["id"] == hold
    )
    given = float(run("jackpot", *office.source, "--json").json["meter"]) - float(before["meter"])
    assert given == share["lines"][1]["from_meter"]
    assert "count twice" in office.do("void", "r3", "--case=v").out
    assert "count twice" not in office.do("void", "r1", "--case=v").out


def test_controls_go_from_init_through_a_ledger_and_back_with_their_warnings(tmp_path):
    office, file = Office(tmp_path, Game()), tmp_path / "controls.toml"
    file.write_bytes(run("controls", "init").raw)
    assert "officers.0.key: should be a verifier key" in run("controls", "show", file, status=2).err
    given = "--officer", key("kim"), "--officer", key("lee"), "--table", f"台 1={key('t')}"
    text = run("controls", "init", *given).out.replace('tables = ["', 'tables = ["T2", "')
    file.write_text(text.replace("\nJPY =", "\n# JPY ="))
    diff = run("controls", "diff", file, *office.source, status=1).out
    published = office.do("controls", "publish", file, *office.keys(ORIGIN)).out
    shown = run("controls", "show", *office.source)
    for each in diff, published, shown.err:
        assert all(words in each for words in ("Only 2", "Table T2 has no key", "rules have JPY"))
    (tmp_path / "shown.toml").write_bytes(shown.raw)
    run("controls", "diff", file, tmp_path / "shown.toml")
    run("audit", *office.source, "--root", key(ORIGIN))


@pytest.mark.parametrize("name", ["tables", "operators", "table_keys", "hold_from"])
def test_an_empty_setting_is_never_taken_for_an_absent_one(name, office):
    empty = office.file("empty", controls(**{name: [] if name in ("tables", "operators") else {}}))
    (office.folder / "toml").write_bytes(run("controls", "show", empty).raw)
    run("controls", "diff", empty, office.folder / "toml")
    run("controls", "diff", empty, office.file("absent", controls()), status=1)
