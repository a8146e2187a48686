"""Private keys: passphrases, and staying secret."""

import os
import pty
import subprocess

from tests.support.commands import COMMAND, run, run_process

PASSPHRASE = "ROUNDPROOF_KEY_PASSPHRASE"


def test_a_locked_key_signs_only_with_its_passphrase(signed, tmp_path, monkeypatch):
    path = tmp_path / "locked.key"
    checkpoint = "checkpoint", *signed.source, "--pit", "main", "--key", path
    monkeypatch.setenv(PASSPHRASE, "caf\u00e9 horse")
    verifier = run("keygen", "--name", "kim", "--out", path, "--passphrase").out.strip()
    assert path.stat().st_mode & 0o077 == 0
    monkeypatch.setenv(PASSPHRASE, "hunter2")
    error = run(*checkpoint, status=2).err
    assert "not the passphrase" in error
    assert "hunter2" not in error
    monkeypatch.delenv(PASSPHRASE)
    nobody = {"stdin": subprocess.DEVNULL, "start_new_session": True}
    assert f"{PASSPHRASE}_FILE" in run_process(*checkpoint, status=2, **nobody).err
    (tmp_path / "passphrase").write_text("cafe\u0301 horse\r\n")
    monkeypatch.setenv(f"{PASSPHRASE}_FILE", str(tmp_path / "passphrase"))
    signed.note.write_bytes(run(*checkpoint).raw)
    run("audit", *signed.source, "--checkpoint", signed.note, "--trust", verifier)
    signed.checkpoint()  # A key that has none ignores it.


def test_a_passphrase_is_typed_twice_and_not_shown(tmp_path):
    ours, theirs = pty.openpty()
    command = *COMMAND, "keygen", "--name", "kim", "--out", tmp_path / "key", "--passphrase"
    streams = {"stdin": theirs, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(command, start_new_session=True, **streams) as process:
        shown = b""
        for prompt in b"New passphrase", b"again", b"kim+":
            while prompt not in shown:
                shown += os.read(ours, 1000)
            os.write(ours, b"sesame\n" * (prompt != b"kim+"))
    os.close(ours)
    os.close(theirs)
    assert (process.returncode, b"sesame" in shown) == (0, False)
    assert (tmp_path / "key").read_text().startswith("PRIVATE+LOCKED+kim+")


def test_a_private_key_given_as_a_value_is_refused_and_not_repeated(signed):
    secret = signed.key.read_text().strip()
    for command in (
        ("checkpoint", "--pit", "main", "--key", secret, *signed.source),
        ("approve", "request", "--key", secret, *signed.source),
        ("audit", "--root", secret, *signed.source),
        ("audit", "--root", signed.key, *signed.source),
        ("controls", "init", "--officer", signed.key),
        ("controls", "init", "--table", f"T1={secret}"),
        ("controls", "show", signed.key),
    ):
        ran = run(*command, status=2)
        assert secret[-40:-30] not in ran.err + ran.out


def test_a_passphrase_given_as_the_name_of_its_file_is_not_repeated(tmp_path, monkeypatch):
    monkeypatch.setenv(f"{PASSPHRASE}_FILE", "hunter2")
    error = run("keygen", "--name", "kim", "--out", tmp_path / "key", "--passphrase", status=2).err
    assert f"{PASSPHRASE}_FILE names cannot be read" in error
    assert "hunter2" not in error
