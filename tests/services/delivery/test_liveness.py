"""A service that Kafka answers, but that cannot read a partition, is stuck and must say so."""

from types import SimpleNamespace

from aiokafka import AIOKafkaConsumer

from roundproof_services.archiver.reading import _Reading
from tests.support.commands import wait_for
from tests.support.deliveries import while_running


def test_a_sender_is_cut_off_while_one_partition_does_not_answer(sender, monkeypatch):
    answered_at, silent = AIOKafkaConsumer.last_poll_timestamp, set()
    monkeypatch.setattr(
        AIOKafkaConsumer,
        "last_poll_timestamp",
        lambda consumer, at: 0 if at.partition in silent else answered_at(consumer, at),
    )

    def lose_a_partition_for_a_while():
        wait_for(lambda: not sender.is_cut_off, "a quiet topic to count as life")
        silent.add(1)
        wait_for(lambda: sender.is_cut_off, "the silence to be noticed")
        silent.clear()
        wait_for(lambda: not sender.is_cut_off, "the answer to be noticed")

    assert sender.is_cut_off
    while_running(sender, lose_a_partition_for_a_while)


def test_an_archiver_is_stuck_while_records_wait_in_a_partition_that_does_not_move():
    ends, positions = {0: 5, 1: 5}, {0: 5, 1: 5}
    reading = _Reading(SimpleNamespace(ends=ends.copy, positions=positions.copy))
    assert [reading.is_going_on(), reading.is_going_on()] == [True, True]
    ends |= {0: 9, 1: 9}
    assert reading.is_going_on()
    positions[0] = 9
    assert not reading.is_going_on()
    positions[1] = 6
    assert reading.is_going_on()
