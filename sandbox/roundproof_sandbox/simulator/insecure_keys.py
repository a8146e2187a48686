"""The keys of simulated people and tables. Each is derived from its name, so anyone has them."""

from base64 import b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path

from roundproof_ledger.proofs.keys import Signer
from roundproof_schemas.errors import BadInput
from roundproof_schemas.signed.keys import ED25519, PRIVATE

ROOT = "insecure-simulator"
"""The root's name is also the origin of every simulated pit."""
OFFICERS = "insecure-kim", "insecure-lee", "insecure-ana"
ROOT_FILE = f"{ROOT}.pub"


def device_of(table: str) -> str:
    return f"insecure-{table}"


@cache
def signer(name: str) -> Signer:
    return Signer(name, _seed(name))


def verifier(name: str) -> str:
    return str(signer(name).verifier)


def key_file(name: str) -> str:
    return f"{name}.key"


def write_keys(folder: Path) -> None:
    """The private keys of the officers and the root, and the root's verifier key."""
    texts = {folder / key_file(name): _private_text(name) for name in (*OFFICERS, ROOT)}
    texts[folder / ROOT_FILE] = f"{verifier(ROOT)}\n".encode()
    for path, text in texts.items():
        if path.exists() and path.read_bytes() != text:
            raise BadInput(f"{path} holds something else, and a key is never overwritten.")
    folder.mkdir(parents=True, exist_ok=True)
    for path, text in texts.items():
        path.write_bytes(text)


def _seed(name: str) -> bytes:
    return sha256(name.encode()).digest()


def _private_text(name: str) -> bytes:
    secret = b64encode(ED25519 + _seed(name)).decode()
    return f"{PRIVATE}{name}+{signer(name).verifier.id.hex()}+{secret}\n".encode()
