"""Witnesses that are slow or answer wrongly, as no real one can be made to."""

import threading
import time
from contextlib import ExitStack, nullcontext, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from roundproof_ledger.proofs.checkpoints import Checkpoint
from roundproof_ledger.proofs.keys import Signer
from roundproof_ledger.proofs.policies import Policy
from roundproof_ledger.proofs.tree import Tree
from roundproof_ledger.store.store import Store
from roundproof_services.witnessing import offers, protocol, submissions
from roundproof_services.witnessing.gathered import MOST_KEPT, Gathered
from roundproof_services.witnessing.witnessing import Witnessing
from tests.support.commands import run, wait_for
from tests.support.signed import Signed, disputed
from tests.support.witnesses import ORIGIN, Cosigner, cosigned, policy_file

NORTH, SOUTH = Cosigner("north"), Cosigner("south")


@pytest.fixture
def answering():
    """Serves a function from a note to a status and a body. Gives the `--witness`."""
    with ExitStack() as stack:

        def serve(cosigner, answer):
            class Handler(BaseHTTPRequestHandler):
                def do_POST(self):
                    request = self.rfile.read(int(self.headers["content-length"])).decode()
                    status, body = answer(request.partition("\n\n")[2])
                    with suppress(OSError):
                        self.send_response(status)
                        self.send_header("location", "/add-checkpoint")
                        self.end_headers()
                        self.wfile.write(body.encode(errors="surrogateescape"))

                def log_message(self, *_):
                    pass

            server = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
            threading.Thread(target=server.serve_forever, args=(0.01,)).start()
            stack.callback(server.shutdown)
            return f"{cosigner} http://127.0.0.1:{server.server_port}/"

        yield serve


@pytest.fixture
def night(tmp_path):
    return Signed(tmp_path, disputed().events)


def signing(night, witnesses, *options):
    policy = policy_file(night.folder / "policy", night.verifier, witnesses, *options)
    key = "--key", night.key, "--origin", ORIGIN
    return "checkpoint", *night.source, "--pit", "main", *key, "--policy", policy


def every_checkpoint(night):
    signer = Signer.load(night.key)
    signer.origin = ORIGIN
    with Store.reading(night.ledger) as store:
        tree, sizes = Tree(store, "main"), range(1, store.size_of("main") + 1)
        return signer, [Checkpoint.sign("main", size, tree.root(size), signer) for size in sizes]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda note: (200, SOUTH.line(note)), "no cosignature by the key"),
        (lambda note: (200, NORTH.line("other\n\n")), "no cosignature by the key"),
        (lambda note: (200, "\n" + NORTH.line(note + "\n")), "no cosignature by the key"),
        (lambda _: (200, "<html>\udcff" * 50_000), "no cosignature by the key"),
        (lambda _: (200, ""), "no cosignature by the key"),
        (lambda _: (307, ""), "HTTP 307"),
        (lambda _: (404, ""), "does not know this log"),
        (lambda _: (409, "\x1b[2J"), "HTTP 409"),
        (lambda _: (409, "0\n"), "HTTP 409"),
        (lambda _: (422, ""), "HTTP 422"),
        (lambda _: (409, "9" * 18 + "\n"), "another archiver is ahead"),
    ],
)
def test_a_wrong_answer_is_no_cosignature_and_no_fork(night, answering, answer, cause):
    refused = run(*signing(night, [answering(NORTH, answer)]), status=3)
    assert cause in refused.err
    assert not refused.out


def test_the_same_size_with_another_root_is_a_fork(night, answering):
    witness = answering(NORTH, lambda note: (409, f"{note.split()[1]}\n"))
    assert "Two histories" in run(*signing(night, [witness]), status=1).err


def test_only_the_witnesses_own_line_is_kept(night, answering):
    witness = answering(NORTH, lambda note: (200, SOUTH.line("other\n\n") + NORTH.line(note)))
    note = run(*signing(night, [witness])).out
    assert [line.split()[1] for line in note.splitlines()[4:]] == [f"{ORIGIN}/main", NORTH.name]


def test_a_witness_that_hangs_is_given_up_on(night, answering, monkeypatch):
    monkeypatch.setattr(protocol, "ANSWER_SECONDS", 0.5)
    monkeypatch.setattr(offers, "STRAGGLER_SECONDS", 0.1)
    over = threading.Event()
    hanging = answering(SOUTH, lambda note: (over.wait(), (500, ""))[1])
    try:
        assert "no answer in time" in run(*signing(night, [hanging]), status=3).err
        monkeypatch.setattr(protocol, "ANSWER_SECONDS", 3600)
        prompt = answering(NORTH, lambda note: (200, NORTH.line(note)))
        assert NORTH.name in run(*signing(night, [hanging, prompt], "--quorum", "any")).out
    finally:
        over.set()


def test_two_slow_witnesses_meet_on_one_checkpoint_of_a_busy_pit(night, answering):
    def slow(cosigner, seconds):
        return answering(cosigner, lambda note: time.sleep(seconds) or (200, cosigner.line(note)))

    policy = policy_file(
        night.folder / "policy", night.verifier, [slow(NORTH, 0.23), slow(SOUTH, 0.37)]
    )
    signer, checkpoints = every_checkpoint(night)
    witnessing = Witnessing(Policy.load(policy), signer)
    with witnessing.in_background(lambda: Store.reading(night.ledger)):
        for checkpoint in checkpoints:
            witnessing.offer([checkpoint])
            time.sleep(0.03)
        wait_for(lambda: witnessing.count() == (1, 1), "a quorum on the last")
    seen = list(filter(None, map(witnessing.gathered.witnesses_of, checkpoints)))
    assert len(seen) > 1
    assert all(len(each) == 2 for each in seen)


def test_a_witness_that_was_ahead_is_asked_as_soon_as_the_archive_is_level(
    night, answering, monkeypatch
):
    monkeypatch.setattr(submissions, "FIRST_PAUSE_SECONDS", 3600)
    signer, (*_, behind, level) = every_checkpoint(night)
    refused = threading.Event()

    def answer(note):
        if note == level.note:
            return 200, NORTH.line(note)
        refused.set()
        return 409, f"{level.size}\n"

    policy = policy_file(night.folder / "policy", night.verifier, [answering(NORTH, answer)])
    witnessing = Witnessing(Policy.load(policy), signer)
    with witnessing.in_background(lambda: Store.reading(night.ledger)):
        witnessing.offer([behind])
        wait_for(refused.is_set, "the refusal")
        witnessing.offer([level])
        wait_for(lambda: witnessing.count() == (1, 1), "its cosignature", 20)


def test_a_proof_that_waits_for_old_volumes_stops_no_other_witness(night, answering):
    signer, checkpoints = every_checkpoint(night)
    is_waiting, over = threading.Event(), threading.Event()

    def ledger():
        is_waiting.set()
        over.wait()
        return Store.reading(night.ledger)

    def prompt(note):
        is_waiting.wait()
        return 200, NORTH.line(note)

    witnesses = answering(SOUTH, lambda _: (409, "7\n")), answering(NORTH, prompt)
    policy = policy_file(night.folder / "policy", night.verifier, witnesses, "--quorum", "any")
    witnessing = Witnessing(Policy.load(policy), signer)
    with witnessing.in_background(ledger):
        try:
            witnessing.offer(checkpoints[-1:])
            wait_for(lambda: witnessing.count() == (1, 1), "the other witness", 20)
        finally:
            over.set()


def test_a_long_wait_for_a_volume_keeps_few_checkpoints_and_the_last_quorum(night):
    policy = Policy.load(policy_file(night.folder / "policy", night.verifier, [NORTH, SOUTH]))
    signer, gathered = every_checkpoint(night)[0], Gathered(policy)
    for size in range(1, 1001):
        plain = Checkpoint.sign("main", size, bytes(32), signer)
        note = Checkpoint.parse(cosigned(plain.note, NORTH, *[SOUTH] * (size <= 102)))
        for cosignature in policy.cosignatures_on(note):
            gathered.add(plain, cosignature)
    assert [each.size for each in gathered.worth_keeping("main")] == [102, 1000]
    kept = {each.size for size in range(1001) for each in gathered.worth_keeping("main", size)}
    assert 10 < len(kept) <= MOST_KEPT + 2


def test_a_damaged_file_is_not_blamed_on_a_fork(night, answering):
    signer, checkpoints = every_checkpoint(night)
    witness = answering(NORTH, lambda _: (409, "7\n"))
    policy = Policy.load(policy_file(night.folder / "policy", night.verifier, [witness]))
    witnessing = Witnessing(policy, signer)
    witnessing.offer([Checkpoint.sign("main", checkpoints[-1].size, bytes(32), signer)])
    with Store.reading(night.ledger) as store:
        witnessing.once(lambda: nullcontext(store))
    assert (witnessing.has_forked, witnessing.count()) == (False, (0, 1))


@pytest.mark.parametrize(
    ("witness", "origin", "cause"),
    [
        (f"{NORTH} http://127.0.0.1:1", None, "needs --origin"),
        (f"{NORTH} http://127.0.0.1:1", "other.example", "is named other.example/PIT"),
        (f"{NORTH} ftp://127.0.0.1", ORIGIN, "should be http"),
        (f"{NORTH}", ORIGIN, "too few of its witnesses have a URL"),
    ],
)
def test_a_policy_that_cannot_be_met_is_refused_at_the_start(night, witness, origin, cause):
    policy = policy_file(night.folder / "policy", night.verifier, [witness])
    options = "--key", night.key, "--policy", policy, *(("--origin", origin) if origin else ())
    sealing = "--volumes", night.folder / "volumes"
    assert cause in run("archive", *night.source, *sealing, *options, status=2).err
    assert not (night.folder / "volumes").exists()
