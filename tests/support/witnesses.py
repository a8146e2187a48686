"""Witnesses: the real `litewitness`, and keys that cosign whatever a test wants."""

import os
import re
import shutil
import socket
import subprocess
import tempfile
from base64 import b64encode
from contextlib import ExitStack, suppress
from hashlib import sha256
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from roundproof_sandbox.processes import free_ports, spawn, stop
from tests.support.commands import run, wait_for
from tests.support.real_parts import ROOT, program

ORIGIN = "ledger.example/live"
SEEN_AT = 1_772_396_107
"""2026-03-01 20:15:07 UTC."""
_INSTALL = "go install filippo.io/torchwood/cmd/{litewitness,witnessctl}@v0.6.1"


class Cosigner:
    """Written from C2SP's text, with none of the product's code. Its key follows from its name."""

    def __init__(self, name):
        self.name = f"witness.example/{name}"
        self._key = Ed25519PrivateKey.from_private_bytes(sha256(name.encode()).digest())
        typed = b"\x04" + self._key.public_key().public_bytes_raw()
        self.id = sha256(f"{self.name}\n".encode() + typed).digest()[:4]
        self.key = f"{self.name}+{self.id.hex()}+{b64encode(typed).decode()}"

    def __str__(self):
        return self.key

    def line(self, note, at=SEEN_AT):
        text = note.rpartition("\n\n")[0] + "\n"
        signature = self._key.sign(f"cosignature/v1\ntime {at}\n{text}".encode())
        return f"\u2014 {self.name} {b64encode(self.id + at.to_bytes(8) + signature).decode()}\n"


def cosigned(note, *cosigners):
    return note + "".join(each.line(note) for each in cosigners)


class LiteWitness:
    """On loopback, with an ssh-agent of its own."""

    def __init__(self, name):
        self.name, self._process = f"witness.example/{name}", None
        self._programs = {each: program(each, _INSTALL) for each in ("litewitness", "witnessctl")}
        for each in ("ssh-agent", "ssh-add", "ssh-keygen"):
            self._programs[each] = program(each, "install openssh-client")
        (self.port,) = free_ports(1)
        self.url = f"http://127.0.0.1:{self.port}"

    def __enter__(self):
        with ExitStack() as stack:
            # A socket's path may have only about a hundred characters.
            self._folder = folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
            self._socket, key = folder / "agent", folder / "key"
            self._database = folder / "litewitness.db"
            self._do("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", key)
            self._fingerprint = self._do("ssh-keygen", "-l", "-f", f"{key}.pub").split()[1]
            agent = [self._programs["ssh-agent"], "-D", "-a", str(self._socket)]
            stack.callback(stop, spawn(agent, folder / "agent.log"))
            wait_for(self._socket.exists, "the witness's ssh-agent")
            self._do("ssh-add", key)
            stack.callback(self.stop)
            self.start()
            self.key = re.search(r'vkey="?([^\s"]+)', (folder / "log").read_text())[1]
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_):
        self._stack.close()

    def __str__(self):
        """As `policy --witness` takes it."""
        return f"{self.key} {self.url}"

    def start(self):
        options = {
            "-db": self._database,
            "-name": self.name,
            "-key": self._fingerprint,
            "-ssh-agent": self._socket,
            "-listen": f"127.0.0.1:{self.port}",
        }
        words = [str(word) for pair in options.items() for word in pair]
        self._process = spawn([self._programs["litewitness"], *words], self._folder / "log")
        wait_for(self._is_listening, "litewitness")

    def stop(self):
        if self._process:
            stop(self._process, 5)
        self._process = None

    def learn(self, policy):
        """Every log of a policy file, by the commands that the manual gives its keeper."""
        manual = (ROOT / "docs/operations/witnesses.md").read_text("utf-8")
        (script,) = re.findall(r"```sh\n([^`]*witnessctl[^`]*)```", manual)
        shutil.copy(policy, self._folder / "audit.policy")
        path = f"{Path(self._programs['witnessctl']).parent}{os.pathsep}{os.environ['PATH']}"
        env = os.environ | {"PATH": path}
        subprocess.run(["sh", "-ec", script], cwd=self._folder, env=env, check=True)

    def _is_listening(self):
        assert self._process.poll() is None, (self._folder / "log").read_text()
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False

    def _do(self, name, *arguments):
        command = [self._programs[name], *map(str, arguments)]
        env = os.environ | {"SSH_AUTH_SOCK": str(self._socket)}
        return subprocess.run(command, env=env, check=True, capture_output=True, text=True).stdout


def policy_file(path, verifier, witnesses, *options, pits=("main",), origin=ORIGIN):
    listed = [word for each in witnesses for word in ("--witness", each)]
    named = [word for pit in pits for word in ("--pit", pit)]
    run("policy", "--origin", origin, "--trust", verifier, *named, *listed, *options, "--out", path)
    return path
