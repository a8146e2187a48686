"""A pit's volumes, changed byte by byte and signed again. Written from the manual alone."""

import json
from base64 import b64decode, b64encode
from hashlib import sha256

from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from msgspec import msgpack
from zstandard import ZstdDecompressor

ENTRIES, INDEX, MANIFEST = ".jsonl.zst", ".index", ".manifest.json"
_KEY_COLUMNS = {"hours": 4, "lookups": 4, "instructions": 2, "nodes": 2, "wallets": 2}


def unpacked(frames):
    return ZstdDecompressor().decompressobj(read_across_frames=True).decompress(frames)


def frame(data, *, states_size=True):
    """One zstd frame of raw blocks, without a checksum."""
    header = b"\xa0" + len(data).to_bytes(4, "little") if states_size else b"\x00\x58"
    blocks = [data[at : at + 2**17] for at in range(0, len(data), 2**17)] or [b""]
    marks = [len(block) << 3 | (at == len(blocks)) for at, block in enumerate(blocks, 1)]
    body = (mark.to_bytes(3, "little") + block for mark, block in zip(marks, blocks, strict=True))
    return b"\x28\xb5\x2f\xfd" + header + b"".join(body)


def bomb(mebibytes, byte=b"\0"):
    """A frame of one byte, repeated. It takes 32 bytes for each mebibyte."""
    blocks = (2**20 | 2).to_bytes(3, "little") + byte
    last = (2**20 | 3).to_bytes(3, "little") + byte
    size = (mebibytes << 20).to_bytes(8, "little")
    return b"\x28\xb5\x2f\xfd\xe0" + size + blocks * (8 * mebibytes - 1) + last


def sign(path, key, document):
    """Writes a manifest or a watermark, whatever its fields."""
    seed = b64decode(key.read_text().strip().split("+", 4)[4])[1:]
    fields = {name: value for name, value in document.items() if name != "signature"}
    body = json.dumps(fields, separators=(",", ":"), ensure_ascii=False).encode()[:-1]
    kind = b"manifest" if path.name.endswith(MANIFEST) else b"watermark"
    signature = Ed25519PrivateKey.from_private_bytes(seed).sign(b"roundproof %b\n%b" % (kind, body))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b'%b,"signature":"%b"}\n' % (body, b64encode(signature)))
    return path


def _span(offset, data):
    return {"offset": offset, "length": len(data), "sha256": sha256(data).hexdigest()}


class Rewriter:
    """Each change keeps every hash and signature of the pit's manifests right."""

    def __init__(self, location, key, pit="pit-1"):
        self.location, self.key, self.pit = location, key, pit
        self.count = len(list(location.glob(f"pits/{pit}/*/*{MANIFEST}")))

    def path(self, volume, ending):
        """Volume -1 is the last."""
        number = volume if volume > 0 else self.count + 1 + volume
        return self.location / f"pits/{self.pit}/{number // 100:06}/{number:08}{ending}"

    def manifest(self, volume):
        return json.loads(self.path(volume, MANIFEST).read_bytes())

    def change_manifest(self, number, /, **changes):
        old = self.manifest(number)
        path = sign(self.path(number, MANIFEST), self.key, old | changes)
        renewed = changes.get("runs") or old["runs"]
        for later in range(old["volume"] + 1, self.count + 1):
            its = self.manifest(later)
            runs = [renewed[-1] if run == old["runs"][-1] else run for run in its["runs"]]
            its |= {"previous": sha256(path.read_bytes()).hexdigest(), "runs": runs}
            path = sign(self.path(later, MANIFEST), self.key, its)

    def replace(self, volume, ending, data, **changes):
        self.path(volume, ending).write_bytes(data)
        contents = {"bytes": len(data), "sha256": sha256(data).hexdigest()}
        self.change_manifest(
            volume, **{"index" if ending == INDEX else "entries": contents}, **changes
        )

    def lines(self, volume):
        return unpacked(self.path(volume, ENTRIES).read_bytes()).splitlines()

    def replace_lines(self, volume, lines):
        self.replace(volume, ENTRIES, frame(b"".join(line + b"\n" for line in lines)))

    def index(self, volume):
        """The rows of its run, each with its table first, and its state."""
        manifest, data = self.manifest(volume), self.path(volume, INDEX).read_bytes()

        def value(offset, length, *_):
            return msgpack.decode(unpacked(data[offset : offset + length]))

        def rows(*span):
            table, columns = value(*span)
            for row in zip(*columns, strict=True):
                yield from [[table, *row]] if table else rows(*row[1:])

        return list(rows(*manifest["runs"][-1]["root"].values())), value(
            *manifest["state"].values()
        )

    def replace_index(self, volume, rows, state, fan=7, pack=None):
        """In small pages, so that the tree is deep. `pack` makes each frame from its value."""
        data, pack = bytearray(), pack or (lambda value: frame(msgpack.encode(value)))

        def put(value):
            data.extend(b"gap" + (packed := pack(value)))
            return _span(len(data) - len(packed), packed)

        def page(table, key, its_rows):
            span = put([table, [list(column) for column in zip(*its_rows, strict=True)]])
            return [key, span["offset"], span["length"], bytes.fromhex(span["sha256"])]

        leaves = []
        for table, *row in rows:
            if not leaves or leaves[-1][0] != table or len(leaves[-1][2]) == fan:
                leaves.append((table, [table, *row[: _KEY_COLUMNS.get(table, 1)]], []))
            leaves[-1][2].append(row)
        level = [page(*leaf) for leaf in leaves]
        while len(level) > 1:
            level = [
                page("", level[at][0], level[at : at + fan]) for at in range(0, len(level), fan)
            ]
        *older, own = self.manifest(volume)["runs"]
        root = _span(level[0][1], data[level[0][1] :])
        state_span = put(state)
        self.replace(volume, INDEX, data, state=state_span, runs=[*older, own | {"root": root}])

    def held_by(self, size):
        """A watermark's record of this pit at this size."""
        volume = next(n for n in range(1, self.count + 1) if self.manifest(n)["last"] >= size)
        manifest = sha256(self.path(volume, MANIFEST).read_bytes()).hexdigest()
        last = self.manifest(volume)["last"]
        return {"size": size, "held_by": {"volume": volume, "last": last, "manifest": manifest}}
