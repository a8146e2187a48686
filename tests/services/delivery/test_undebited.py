"""The manual's way past a real instruction that a wallet refuses for good."""

from tests.support.commands import wait_for
from tests.support.deliveries import real, redeliver, seqs_until, write_to_wallet_topic


def test_it_is_passed_over_for_good_and_the_rest_go_on(cluster, wallets, deliverers):
    wallets.refused_ids = {"main-2"}
    write_to_wallet_topic(cluster, *real(1, 2, 3, 4))
    deliverers.start(wallets.settings("acme"))
    refusal = wait_for(deliverers.parked, "it to park")
    assert "422" in refusal["acme"]

    redeliver(cluster, "--pass-over", "--id", "main-2")
    gap = wait_for(lambda: (now := deliverers.parked()) != refusal and now, "it to park again")
    assert "before 3 (id main-3" in gap["acme"]
    assert seqs_until(wallets, 1) == [1]
    redeliver(cluster, "--accept-gap")
    assert seqs_until(wallets, 4) == [1, 3, 4]
    assert "no instruction 2" in redeliver(cluster, "--pit", "main", "--from-seq", 2, status=2).err
