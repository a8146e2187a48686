"""One export, as tools, editors and broken transfers leave it."""

import gzip
import json

from tests.verifier.agreement.mutations import joined

_ENCODINGS = "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le", "utf-32-be"


def _zipped(data):
    return gzip.compress(data, mtime=0)


def harmless_forms(lines):
    """By name. Each of them is verified."""
    raw = joined(lines)
    windows = raw.replace(b"\n", b"\r\n")
    return {name: raw.decode().encode(name) for name in _ENCODINGS} | {
        "plain": raw,
        "CRLF": windows,
        "CR": raw.replace(b"\n", b"\r"),
        "no last line feed": raw[:-1],
        "empty lines": b"\n \t\n" + raw.replace(b"\n", b"\n\n"),
        "trailing spaces": raw.replace(b"\n", b" \n"),
        "a mark on each line": joined(b"\xef\xbb\xbf" + line for line in lines),
        "PowerShell": windows.decode().encode("utf-16"),
        "array": b"[" + b",\n".join(lines) + b"]\n",
        "backwards": joined(lines[::-1]),
        "backwards with a repeat": joined([lines[-1], *lines[::-1]]),
        "gzip": _zipped(raw),
        "gzip of UTF-16": _zipped(raw.decode().encode("utf-16")),
        "gzip of two members": _zipped(raw[:999]) + b"\0\0" + _zipped(raw[999:]) + b"\0",
    }


def harmful_forms(lines):
    """By name. None of them is verified."""
    raw, entries, zipped = joined(lines), list(map(json.loads, lines)), _zipped(joined(lines))

    def dumped(**style):
        return "\n".join(json.dumps(entry, **style) for entry in entries).encode()

    return {
        "empty": b"",
        "blank": b"\n \n",
        "only a remark": b"a remark\n",
        "only its first bytes": raw[:5],
        "a remark after it": raw + b"a remark\n",
        "a cut remark after it": raw + b"a remark",
        "zeros after it": raw + bytes(512),
        "twice": raw + raw,
        "one line": raw.replace(b"\n", b"") + b"\n",
        "spaced": dumped(),
        "indented": dumped(indent=1),
        "indented and changed": dumped(indent=1).replace(b'"caused": 1', b'"caused": 2'),
        "sorted": dumped(sort_keys=True),
        "escaped slashes": raw.replace(b"/", b"\\/"),
        "floats": dumped().replace(b'"amount": 0,', b'"amount": 0.0,'),
        "half a surrogate": raw.replace(b"acme", b"\\ud800", 1),
        "not UTF-8": raw.replace(b"acme", b"ac\xffe", 1),
        "empty array": b"[]",
        "open array": b"[" + b",".join(lines),
        "array and more": b"[" + b",".join(lines) + b"]x",
        "array with a stranger": b"[" + b",".join(lines) + b",7]",
        "gzip and more": zipped + b"more",
        "gzip with a wrong sum": zipped[:-8] + bytes(4) + zipped[-4:],
        "gzip of gzip": _zipped(zipped),
        "endless nesting": raw + b'{"a":' * 100_000 + b"\n",
        "endless line": raw + b'{"v":1,"pit":"' + b"x" * (3 << 20),
    }


def cut_forms(random, lines):
    """Endless."""
    forms = list(harmless_forms(lines).values())
    while True:
        form = random.choice(forms)
        few = random.randint(1, 20)
        yield form[: random.choice([few, -few, random.randrange(len(form))])]
