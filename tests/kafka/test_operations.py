import json
import re
import signal
from contextlib import closing

from prometheus_client.parser import text_string_to_metric_families

from roundproof_client.connection.clients import partition_of
from roundproof_services.blockages import Blockage, BlockageAlarms
from tests.support.batches import raw_producer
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
    worker = site.start("a", "--json-logs", "--no-clock-alarm")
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
        is_another_process_s = re.search("delivery|watch|service", name)
        assert f"\n{name}" in text or f"# TYPE {name} " in text or is_another_process_s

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


def test_amending_an_open_round_raises_an_alarm_with_the_people_and_the_cards(site):
    game = Game()
    game.open()
    game.ante()
    game.close_betting()
    game.deal(1, "7c 2d")
    game.deal("flop", "Qh Jh Th")
    game.correct({1: "Ah Kh"})
    game.again(game.events[-1])
    assert game.correct({"river": "2c"}).said == "not_dealt"
    game.void()
    worker = site.start()
    site.publish(as_bytes(game.events))
    site.wait_until_settled()
    worker.stop()
    correction, void = worker.alarms("open_round_amended")
    assert "open round r1 to seat 1 Ah Kh." in correction
    assert "seat 1 Ah Kh, flop Qh Jh Th; wallets change by 1000 USD" in void
    assert all("by kim, approved by lee" in alarm for alarm in (correction, void))


def test_an_open_transaction_shows_as_lag_and_an_alarm_and_asks_for_no_restart(site):
    def partition():
        return run("status", *site.source, "--json").json["partitions"][home]

    game, home = Game(), partition_of("main", 3)
    game.play()
    rules, opened, *rest = as_bytes(game.events)
    worker = site.start("a", "--stuck-after", 5).wait_for_log("is settling")
    with closing(raw_producer(site.cluster, transactional_id="table-7")) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(site.cluster.events, rules, b"main")
        producer.commit_transaction()
        producer.begin_transaction()
        held = producer.send(site.cluster.events, opened, b"main").get(20).offset
        site.publish(rest)
        worker.wait_for_log("ALARM open_transaction")
        (alarm,) = worker.alarms("open_transaction")
        assert "table-7" in alarm
        assert f"--partition {home} --start-offset {held}" in alarm
        assert (worker.get("/live")[0], worker.get("/ready")[0]) == (200, 503)
        assert "open transaction" in worker.get("/ready")[1]
        assert worker.metric(f'lag_offsets{{partition="{home}"}}') == len(rest) + 1
        assert worker.metric(f'blocked_seconds{{partition="{home}"}}') > 0
        assert (partition()["lag"], partition()["blocked_at"]) == (len(rest) + 1, held)
        assert f"open transaction at offset {held}" in run("status", *site.source).out
        producer.commit_transaction()
    site.judge()
    wait_for(lambda: worker.get("/ready")[0] == 200, "/ready")
    assert (partition()["lag"], partition()["blocked_at"]) == (0, None)
    assert len(worker.alarms("open_transaction")) == 1


def test_a_dead_workers_forward_raises_no_alarm_until_it_has_outlived_its_time_out(cluster, caplog):
    alarms = BlockageAlarms(cluster, transaction_seconds=30)
    with closing(raw_producer(cluster, transactional_id=cluster.transactional_id(1))) as producer:
        producer.init_transactions()
        producer.begin_transaction()
        producer.send(cluster.events, b"a forward", partition=0).get(20)
        alarms.check(0, Blockage(0, seconds=20))
        assert "ALARM" not in caplog.text
        alarms.check(0, Blockage(0, seconds=50))
        assert f"(transactional id {cluster.transactional_id(1)})" in caplog.text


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
