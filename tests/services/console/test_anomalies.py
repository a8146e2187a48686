from benchmarks.alarms import only_cut
from roundproof_analysis.anomalies.anomaly import Trigger
from roundproof_services.console.alarms.watch import KEPT, ROUNDS_KEPT, with_newer
from tests.analysis.anomalies.nights import Night
from tests.support.cases import settled
from tests.support.commands import wait_for


def anomaly(kind, round_id, table="T1"):
    return Trigger("main", "2026-03-01T20:00:00Z", 1).anomaly(kind, [round_id], {"table": table})


def test_a_long_run_takes_one_place_and_hides_nothing_else():
    shown = with_newer([], [anomaly("card_missing", "a"), anomaly("factory_order", "b", "T2")])
    rounds = [f"r{number}" for number in range(ROUNDS_KEPT + KEPT)]
    for round_id in rounds:
        shown = with_newer(shown, [anomaly("factory_order", round_id)])
    assert [(each.rounds, each.total) for each in shown] == [
        (rounds[KEPT:], len(rounds)),
        (["b"], 1),
        (["a"], 1),
    ]


def test_the_overview_links_to_every_round_of_a_run_and_shows_a_reused_debit(serve, tmp_path):
    night = Night()
    rounds = night.play_rounds(8, only_cut, seats=1)
    night.next_round()
    night.ante(debit="<b>")
    night.ante(debit="<b>", round="r1")
    site = serve("console", "--ledger", settled(tmp_path, night.events))
    wait_for(lambda: "has debit &lt;b&gt;" in site.get("/?zone=UTC").text, "the anomalies")
    run = site.get("/?zone=UTC").text.partition("so far: 8<")[2].partition("</details>")[0]
    assert all(f">{round_id}</a>" in run for round_id in rounds)
