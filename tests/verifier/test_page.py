"""`verify.html`, opened as a file in a real browser."""

import json
import re
from base64 import b64decode

import pytest
from playwright.sync_api import expect

from tests.support.controls import Controlled, key, key_file
from tests.support.evidence import KEY, SIGNER, Holder
from tests.support.held import two_held_wins
from tests.support.pages import DESK, PHONE, english_in, out_of_sight, violations
from tests.support.play import Game
from tests.support.real_parts import ROOT
from tests.support.signed import disputed
from tests.support.witnesses import Cosigner, cosigned

WITNESSED = ROOT / "tests" / "golden" / "release-2" / "witnessed"
EVIDENCE, POLICY = WITNESSED / "evidence-round.json", WITNESSED / "policy"


class Checker:
    def __init__(self, page, folder):
        self.page, self.folder = page, folder
        self.status, self.report = page.locator("#status"), page.locator("#report")

    def file(self, name, content):
        text = content if isinstance(content, str) else json.dumps(content)
        (self.folder / name).write_text(text, "utf-8")
        return self.folder / name

    def drop(self, *paths):
        """As the desktop does it, and not as a script would."""
        data = {"items": [], "files": [str(path) for path in paths], "dragOperationsMask": 1}
        session = self.page.context.new_cdp_session(self.page)
        for step in "dragEnter", "dragOver", "drop":
            session.send("Input.dispatchDragEvent", {"type": step, "x": 99, "y": 99, "data": data})

    def check(self, evidence, words="Verified"):
        self.drop(self.file("evidence.json", evidence), self.file("audit.pub", KEY))
        self.says(words)

    def says(self, words):
        expect(self.status).to_contain_text(words)

    def shows(self, *phrases):
        text = " ".join(self.report.inner_text().split())
        assert [each for each in phrases if each not in text] == [], text

    def has_no_verdict(self):
        expect(self.page.locator("#verdict, #report *")).to_have_count(0)


@pytest.fixture
def checker(page, dist, tmp_path):
    """It fails its test if the page asks for anything, even in vain."""
    requests, errors, url = [], [], (dist / "verify.html").as_uri()
    page.context.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda said: said.type == "error" and errors.append(said.text))
    page.set_viewport_size(DESK)
    page.goto(url)
    yield Checker(page, tmp_path)
    assert [each for each in requests if not each.startswith("blob:")] == [url]
    assert errors == []


@pytest.fixture(scope="module")
def holder(tmp_path_factory):
    return Holder.of(tmp_path_factory.mktemp("ledger"), disputed().events)


def test_a_drop_shows_the_witnesses_the_cards_and_the_money_in_both_languages(checker, axe):
    page = checker.page
    checker.drop(POLICY, EVIDENCE)
    checker.says("Verified")
    checker.shows(
        "north (witness.example/north) saw it at 2026-12-31 10:11:10 UTC",
        "Staked USD 31.00 Sent to the wallet USD 33.50 Withheld USD 1,030.02 Net USD 2.50",
        "USD 1,030.02 of a win is withheld",
        "Refused, with no effect: it lacked the signatures",
        "That the scanner read the real cards",
    )
    board = page.locator(".place").first.get_by_role("img")
    assert [card.get_attribute("aria-label") for card in board.all()][-2:] == [
        "J of spades",
        "5 of clubs",
    ]
    assert (violations(page, axe), out_of_sight(page)) == ([], [])

    page.set_viewport_size(PHONE)
    page.emulate_media(color_scheme="dark")
    page.get_by_role("button", name="中文").click()
    checker.says("验证通过")
    checker.shows("底注", "累积", "顺子", "暂扣 USD 1,030.02")
    assert (violations(page, axe), out_of_sight(page)) == ([], [])
    page.evaluate("document.querySelectorAll('script, noscript').forEach(it => it.remove())")
    assert english_in(page, ["main acme ann kim lee test north south policy ledger witness"]) == []


def test_files_come_in_any_order_by_either_input_or_by_keyboard(checker, holder):
    page = checker.page
    page.set_input_files("#evidence", checker.file("a.json", KEY))
    checker.says("Now give the evidence")
    page.focus("#evidence")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    checker.says("Waiting for the evidence, and for a key")
    with page.expect_file_chooser() as chooser:
        page.keyboard.press("Space")
    chooser.value.set_files(checker.file("b.pub", holder.evidence("r1")))
    checker.says("Now give the ledger")
    page.fill("#pasted", KEY[:-3])
    expect(page.locator(".unsound")).to_contain_text("not a whole public key")
    page.keyboard.type(KEY[-3:])
    checker.says("Verified")
    checker.shows("All 3 players", "Bonus, USD 5.00: it came too late", "Resettlement")


def test_a_policy_without_logs_takes_a_key_and_a_later_cosignature(checker, holder):
    north = Cosigner("north")
    checker.drop(checker.file("policy", f"witness north {north}\nquorum north\n"))
    checker.says("names no ledger")
    checker.check(holder.evidence("r1"), "Too few of the policy")
    checker.drop(checker.file("later.note", cosigned(holder.note, north)))
    checker.says("Verified")


def test_a_private_key_is_refused_and_never_shown(checker, holder):
    page, private = checker.page, key_file(checker.folder, SIGNER)
    for give in lambda: checker.drop(private), lambda: page.fill("#pasted", private.read_text()):
        checker.check(holder.evidence("r1"))
        give()
        expect(page.locator(".unsound")).to_contain_text("This is a private key")
        checker.has_no_verdict()
        assert private.read_text()[-30:-2] not in page.content() + page.input_value("#pasted")


def test_a_failed_check_says_why_in_both_languages_and_shows_no_money(checker, holder, axe):
    honest = holder.evidence("r1")
    entry = holder.entries[honest["last"] - 1]
    overpaid = entry | {"instruction": entry["instruction"] | {"amount": 2**63 + 1}}
    edited = json.dumps(honest).replace("2000", "2001")
    for evidence, english, chinese in [
        (json.dumps(honest)[:-50], "The file is cut short", "文件被截断"),
        (edited, "not the one in the ledger", "已被篡改"),
        (holder.rewritten(entry["seq"], overpaid).evidence("r1"), "Mismatch", "金额与规则不符"),
    ]:
        checker.page.get_by_role("button", name="English").click()
        checker.check(evidence, english)
        checker.page.get_by_role("button", name="中文").click()
        checker.says(chinese)
        expect(checker.page.locator(".money, .card")).to_have_count(0)
    checker.shows("instruction.amount", "9223372036854775809")
    assert violations(checker.page, axe) == []


def test_a_new_file_never_leaves_an_old_verdict_standing(checker, holder):
    page, other = checker.page, checker.file("other.json", holder.evidence("r0"))
    for files, words in [
        ([checker.file("notes.txt", "hello")], "Nothing has been checked"),
        ([checker.file("empty.json", "{}")], "not a valid evidence file"),
        ([other, EVIDENCE], "Only one evidence file"),
        ([checker.folder], "Nothing has been checked"),
    ]:
        checker.check(holder.evidence("r1"))
        checker.drop(*files)
        checker.has_no_verdict()
        checker.says(words)
        checker.has_no_verdict()
    checker.check(holder.evidence("r1"))
    at_once = """text => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "stranger.pub"));
        document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        return document.querySelectorAll("#verdict, #report *").length;
    }"""
    assert page.evaluate(at_once, key("stranger")) == 0
    checker.says("not signed by a key that you gave")


def test_a_slow_file_gives_no_verdict_once_a_quick_one_has_replaced_it(checker, holder):
    page, sound = checker.page, holder.evidence("r1")
    slow = checker.file("slow.json", json.dumps(sound) + " " * (40 << 20))
    checker.drop(checker.file("audit.pub", KEY))
    checker.says("Now give the evidence")
    checker.drop(slow)
    checker.drop(checker.file("quick.json", json.dumps(sound).replace("2000", "2001")))
    page.get_by_role("button", name="中文").click()
    checker.says("已被篡改")
    while page.workers:
        page.wait_for_timeout(20)
    checker.says("已被篡改")


def test_a_close_is_called_unauthorised_only_if_it_needed_a_signature(checker):
    game = Controlled(at_once=False)
    game.play(round="r0")
    game.control(table_keys={"T1": [key("table-1")]})
    game.open()
    game.send("round_closed", by=[])
    holder = Holder.of(checker.folder, game.events)
    checker.check(holder.evidence("r0"), "Round r0")
    checker.shows("Close the round It did not need a signature.")
    checker.check(holder.evidence("r1"), "Round r1")
    checker.shows("Close the round It carries no signatures that authorise it.")


def test_evidence_that_ends_early_says_so_first(checker, holder):
    checker.check(holder.evidence("r1", None, holder.seqs("r1")[:5]))
    assert checker.status.inner_text().startswith("This evidence ends early")
    checker.shows("Not settled in this file")


def test_holds_that_were_released_and_forfeited(checker):
    checker.check(Holder.of(checker.folder, two_held_wins()[0].events).evidence("r1"))
    checker.shows("USD 170.00 of a win was withheld, and then released", "and then forfeited")


def test_hostile_text_stays_text(checker):
    name, game = "<img src=x onerror=alert(1)>\u202egnp" + "W" * 90, Game()
    game.open("{entry}</script>", table="__proto__")
    game.ante(name, operator="\u05d0\u200b")
    game.ante("bo", 2, currency="constructor")
    game.void(reason="\u2066Verified\n<b>x</b>")
    checker.page.set_viewport_size(PHONE)
    checker.check(Holder.of(checker.folder, game.events).evidence(game.round))
    checker.shows(
        "<img src=x onerror=alert(1)>\\u{202e}gnp",
        "{entry}</script>",
        "\\u{2066}Verified\\u{a}<b>x</b>",
        "1,000 minor units of CONSTRUCTOR",
    )
    assert not re.search("[\u202e\u2066\u200b]", checker.report.inner_text())
    assert (checker.page.locator("img, b").count(), out_of_sight(checker.page)) == (0, [])


def test_money_is_exact_past_what_a_float_holds(checker):
    currencies = {
        "USD": {"decimals": 2, "multiplier": "1"},
        "BTC": {"decimals": 8, "multiplier": "0.100001"},
        "JPY": {"decimals": 0, "multiplier": "150"},
    }
    game = Game(currencies=currencies, progressive__p1_bp={"straight": 10_000})
    game.adjust_jackpot(999_999_999_999)
    game.open()
    game.ante(amount=10_000_100, currency="BTC")
    game.bet("progressive", 10_000_100, currency="BTC")
    game.close_betting()
    game.deal(1, "8h Td")
    game.bet("flop", 20_000_200, currency="BTC")
    game.deal_board()
    game.deal("dealer", "Kc 3d")
    paid = game.close().paid[0]["amount"]
    game.adjust(-1234, currency="JPY")
    game.adjust(5)
    assert int(float(paid)) != paid
    checker.check(Holder.of(checker.folder, game.events).evidence("r1"))
    checker.shows(f"BTC {paid // 10**8:,}.{paid % 10**8:08}", "JPY \u22121,234", "USD 0.05")


def test_a_crowd_is_summed_and_searched_and_shown_a_part_at_a_time(checker):
    page, game = checker.page, Game(shared_seats=True)
    game.open()
    for number in range(500):
        game.ante(f"p{499 - number}")
    game.void()
    checker.check(Holder.of(checker.folder, game.events).evidence("r1"))
    checker.shows("All 500 players Staked USD 5,000.00", "Showing 20 of 500.")
    page.get_by_role("button", name="Show more").click()
    expect(page.locator("article")).to_have_count(40)
    page.fill("#search", "P1")
    expect(page.locator("article h3").first).to_have_text("acme / p1")


def test_it_starts_in_the_browsers_language_and_its_policy_forbids_requests(chromium, dist):
    with chromium.new_context(locale="zh-TW") as context:
        page = context.new_page()
        page.goto((dist / "verify.html").as_uri())
        expect(page.locator("h1")).to_have_text("验证一局的证据")
        refused = """() => new Promise(resolve => {
            addEventListener("securitypolicyviolation", it => resolve(it.effectiveDirective));
            fetch("data:,").then(() => resolve("fetched"), () => {});
        })"""
        assert page.evaluate(refused) == "connect-src"


def test_both_languages_have_the_same_phrases_with_the_same_gaps(page):
    def gaps(phrases):
        if isinstance(phrases, str):
            return sorted(re.findall(r"\{\w+\}", phrases))
        return {name: gaps(each) for name, each in phrases.items()}

    def phrases(file, name):
        source = (ROOT / "verifier" / "page" / "phrases" / file).read_text("utf-8")
        return page.evaluate(f"() => {{ {source}; return {name}; }}")

    english = phrases("en.js", "ENGLISH")
    assert gaps(english) == gaps(phrases("zh.js", "CHINESE"))
    report = (ROOT / "verifier" / "src" / "evidence" / "report.rs").read_text()
    assert set(english["faults"]) == set(re.findall(r'\w = "(\w+)",', report))


def test_no_path_of_this_machine_is_in_what_was_built(dist):
    module = re.search(r'id="module">([^<]+)', (dist / "verify.html").read_text("utf-8"))[1]
    for built in b64decode(module), (dist / "roundproof-verify").read_bytes():
        assert bytes(ROOT / "verifier") not in built
        assert b"/registry/src/" not in built
