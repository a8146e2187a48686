import pytest

from roundproof_ledger.files.terms import load_rules
from roundproof_ledger.files.toml import read_toml
from roundproof_schemas.errors import BadInput
from roundproof_schemas.rules import Rules
from tests.support.real_parts import ROOT

PASTED = ROOT / "tests" / "ordinary-files" / "no-break-space.toml"
TEXT = PASTED.read_text(encoding="utf-8")


@pytest.fixture
def file(tmp_path):
    def file(text):
        (tmp_path / "rules.toml").write_text(text, encoding="utf-8")
        return tmp_path / "rules.toml"

    return file


def test_rules_with_a_no_break_space_are_read():
    assert load_rules(PASTED) == Rules.default()


@pytest.mark.parametrize("space", ["\xa0", "\u3000", "\u202f", " \u200b", "\ufeff "])
def test_any_kind_of_space_is_a_space(space, file):
    assert load_rules(file(TEXT.replace(" ", space))) == Rules.default()


def test_strings_keep_every_character(file):
    lines = [
        'a_= "x\\"_" # it\'s',
        "b =_'\u200b\\'",
        'c = """"_',
        '#_"""',
        "d =_" + "'" * 4 + "_" + "'" * 3,
    ]
    text = "\n".join(lines).replace("_", "\xa0")
    assert read_toml(file(text)) == {
        "a": 'x"\xa0',
        "b": "\u200b\\",
        "c": '"\xa0\n#\xa0',
        "d": "'\xa0",
    }


@pytest.mark.parametrize(
    ("old", "new", "character"),
    [
        ("seats =", "seats\u202e =", "U[+]202E RIGHT-TO-LEFT OVERRIDE"),
        ("seats =", "seats ＝", "U[+]FF1D FULLWIDTH EQUALS SIGN"),
        ('= "push"', "= “push”", "U[+]201C LEFT DOUBLE QUOTATION MARK"),
        ('= "push"', '= "push\xa0"', "U[+]00A0 NO-BREAK SPACE"),
        ("seats =", '"seats\u200b" =', "U[+]200B ZERO WIDTH SPACE"),
    ],
)
def test_any_other_character_is_named_with_its_line(old, new, character, file):
    line = TEXT.count("\n", 0, TEXT.index(old)) + 1
    with pytest.raises(BadInput, match=f"line {line},.*{character}"):
        load_rules(file(TEXT.replace(old, new, 1)))
