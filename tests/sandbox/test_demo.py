"""The demo's pit under controls. Other tests run the commands that the demo shows, on Kafka too."""

import re
import shlex

from tests.support.commands import run


def test_a_forgery_is_refused_and_the_user_releases_what_the_officers_left(tmp_path):
    folder = tmp_path / "a demo"
    out = run("demo", "--dir", folder).out
    assert re.search(r"round_closed +insecure-T7 +accepted .* USD 31.00 +USD 10,030.22\n", out)
    assert re.search(r"player_adjusted of USD 500,000.00 +nobody +not_authorised", out)
    assert re.search(r"insecure-kim, insecure-lee +accepted .* USD 10,030.22 +USD 0.00\n", out)
    for command in out.partition("as two officers")[2].splitlines()[1:]:
        run(*shlex.split(command)[1:])
    paid = run("export", "wallet", "--ledger", folder / "practice.ledger", "--pit", "pit-3").lines
    assert [(each["player"], each["kind"], each["amount"]) for each in paid] == [
        ("p-di", "settlement", 3100),
        ("p-di", "release", 1_003_022),
        ("p-ed", "settlement", 3100),
        ("p-ed", "release", 100_000),
    ]
    run("demo", "--dir", folder)
    assert not (folder / "practice.ledger").exists()
