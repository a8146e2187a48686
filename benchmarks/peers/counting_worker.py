"""`roundproof`, which ends by writing how many signatures it checked to the file named first."""

import sys
from pathlib import Path

import nacl.bindings

from roundproof_cli.main import main

tally, real_open, checks = Path(sys.argv.pop(1)), nacl.bindings.crypto_sign_open, 0


def counted_open(signed: bytes, key: bytes) -> bytes:
    global checks
    checks += 1
    return real_open(signed, key)


nacl.bindings.crypto_sign_open = counted_open
try:
    main()
finally:
    tally.write_text(str(checks))
