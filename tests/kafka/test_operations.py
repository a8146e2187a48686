import json
import re
import signal

from prometheus_client.parser import text_string_to_metric_families

from tests.support.cases import as_bytes
from tests.support.commands import run, wait_for
from tests.support.play import Game
from tests.support.real_parts import ROOT


def test_a_worker_says_what_it_did_in_metrics_alarms_and_status(site):
    game = Game()
    game.play(progressive=100)
    game.bet("river", 1000)
    game.void(reason="faulty\ndeck")
    game.adjust(-250)
    game.adjust_jackpot(meter=7)
    game.open("r2")
    site.publish(as_bytes(game.events))
    before = run("status", *site.source, "--json").json
    assert sum(each["lag"] for each in before["partitions"]) == len(game.events)
    worker = site.start("a", "--json-logs")
    site.judge()
    wait_for(lambda: worker.get("/ready")[0] == 200, "/ready")
    wait_for(lambda: 'open_rounds{pit="main"} 1.0' in worker.get("/metrics")[1], "the gauges")

    text = worker.get("/metrics")[1]
    samples = {
        (sample.name.removeprefix("roundproof_"), *sample.labels.values()): sample.value
        for family in text_string_to_metric_families(text)
        for sample in family.samples
    }
    assert samples["events_total", "round_closed", "refused"] == 1
    assert samples["jackpot_minor_units", "meter", "main"] == 1_000_007
    assert samples["batch_events_sum",] == len(game.events)
    assert samples["oldest_open_round_seconds", "main"] > 0
    assert samples["lag_offsets", "0"] == 0
    for name in re.findall(r"roundproof_\w+", (ROOT / "deploy" / "alerts.yml").read_text()):
        assert f"\n{name}" in text or re.search("delivery|watch", name)  # Other processes'.

    alarms = {
        line["alarm"]: line for line in map(json.loads, worker.log.splitlines()) if "alarm" in line
    }
    assert {name: line["amounts"]["USD"] for name, line in alarms.items()} == {
        "rules_changed": 1_000_000,
        "closed_round_amended": -1900,
        "player_adjusted": -250,
        "jackpot_adjusted": 7,
    }
    assert all("by kim, approved by lee" in line["message"] for line in alarms.values())

    (pit,) = run("status", *site.source, "--json").json["pits"]
    assert pit["owner"].endswith(f"-{worker.process.pid}")
    assert (pit["lag"], pit["open_rounds"], pit["jackpot"]["meter"]) == (0, 1, "1000007.0000")
    assert pit["last_entry"] == len(run("export", "entries", *site.source).lines)
    assert "USD 10,000.07" in run("status", *site.source).out


def test_a_worker_that_cannot_reach_kafka_is_not_live_until_it_can_again(site, broker):
    worker = site.start("a", "--stuck-after", 2)
    wait_for(lambda: "is settling" in worker.log and worker.get("/ready")[0] == 200, "/ready")
    assert worker.get("/live")[0] == 200
    broker.nodes[0].process.send_signal(signal.SIGSTOP)
    try:
        wait_for(lambda: worker.get("/live")[0] == 503, "/live to fail", 20)
    finally:
        broker.nodes[0].process.send_signal(signal.SIGCONT)
    wait_for(lambda: worker.get("/ready")[0] == 200, "/ready again")


def test_a_close_with_twenty_thousand_players_fits_in_one_transaction(site):
    game = Game(shared_seats=True)
    game.play()
    rules, opened, ante, closed, hole, flop, *rest = game.events

    def for_all(event):
        return [event | {"id": f"{event['id']}-{at}", "player": at} for at in range(20_000)]

    worker = site.start()
    site.publish(
        as_bytes([rules, opened, *for_all(ante), ante, closed, hole, *for_all(flop), *rest])
    )
    assert site.judge()[1] == 20_001  # The one too many is refunded.
    assert "will recover" not in worker.log
