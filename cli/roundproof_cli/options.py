"""Options that several commands share, and what they stand for."""

import os
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from roundproof_cli.render.terminal import warn
from roundproof_client.sources import source_at
from roundproof_ledger.sources import FileSource, Progress, Source
from roundproof_schemas.errors import BadInput

Kafka = Annotated[
    str, Option("--kafka", metavar="HOST:PORT", envvar="ROUNDPROOF_KAFKA", help="The brokers.")
]
Prefix = Annotated[
    str, Option(metavar="NAME", envvar="ROUNDPROOF_PREFIX", help="The start of the topics' names.")
]
LedgerFile = Annotated[
    Path, Option("--ledger", metavar="FILE", envvar="ROUNDPROOF_LEDGER", help="The ledger file.")
]
FromLedger = Annotated[
    Path | None,
    Option(
        "--ledger",
        metavar="FILE",
        help="Read a ledger file, a location of volumes, the output of `export entries`, or what "
        "a Kafka tool saved. [env var: ROUNDPROOF_LEDGER]",
    ),
]
FromKafka = Annotated[
    str | None,
    Option("--kafka", metavar="HOST:PORT", help="Read from Kafka. [env var: ROUNDPROOF_KAFKA]"),
]
Volumes = Annotated[
    str | None,
    Option(
        "--volumes",
        metavar="LOCATION",
        envvar="ROUNDPROOF_VOLUMES",
        help="Where volumes are: a directory, or s3://bucket/prefix.",
    ),
]
OnlyPit = Annotated[str | None, Option("--pit", metavar="PIT", help="Only this pit.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
AsCsv = Annotated[bool, Option("--csv", help="Print CSV.")]
RoundId = Annotated[str, Argument(metavar="ROUND", help="The round's id.")]
WhichPit = Annotated[
    str | None, Option("--pit", metavar="PIT", help="Needed where two pits have this round id.")
]
TrustedKeys = Annotated[
    list[str] | None,
    Option("--trust", metavar="KEY", help="A verifier key, or its file; may repeat."),
]
PolicyFile = Annotated[
    Path | None,
    Option(
        "--policy",
        metavar="FILE",
        help="Believe only a checkpoint that this policy's quorum of witnesses has cosigned.",
    ),
]
Origin = Annotated[
    str | None,
    Option(
        "--origin",
        metavar="NAME",
        help="Name checkpoints NAME/PIT, and not roundproof/PIT. Witnesses need it.",
    ),
]
Roots = Annotated[
    list[str] | None,
    Option(
        "--root",
        metavar="KEY",
        envvar="ROUNDPROOF_ROOT",
        help="A verifier key, or its file, that vouches for first controls; may repeat.",
    ),
]
Html = Annotated[Path | None, Option(metavar="FILE", help="Also write it as one web page.")]
Lang = Annotated[Literal["en", "zh"], Option(help="The page's language.")]
Since = Annotated[
    str | None, Option("--from", metavar="TIME", help="Such as 2026-03-01 or '2026-03-01 20:15'.")
]
Until = Annotated[
    str | None, Option("--to", metavar="TIME", help="Up to this time, or to the end of this date.")
]
Zone = Annotated[
    str | None,
    Option(
        "--zone", metavar="ZONE", envvar="ROUNDPROOF_ZONE", help="Such as Asia/Macau. Else UTC."
    ),
]
Http = Annotated[
    str,
    Option(
        metavar="HOST:PORT",
        envvar="ROUNDPROOF_HTTP",
        help="Where to serve /metrics, /live and /ready. Port 0 takes a free one.",
    ),
]
JsonLogs = Annotated[
    bool, Option("--json-logs", envvar="ROUNDPROOF_JSON_LOGS", help="Log JSON, not text.")
]
Verbose = Annotated[
    bool, Option("--verbose", envvar="ROUNDPROOF_VERBOSE", help="Log the libraries' lines too.")
]
Listen = Annotated[
    str, Option(metavar="HOST:PORT", envvar="ROUNDPROOF_LISTEN", help="Where to serve the console.")
]
Events = Annotated[
    Path,
    Argument(
        metavar="EVENTS",
        help="JSON Lines, a JSON array, or what a Kafka tool saved; - is standard input.",
    ),
]
AsIs = Annotated[
    bool,
    Option("--as-is", help="Keep the file's order, even if its times or offsets run backwards."),
]
Key = Annotated[
    Path | None,
    Option("--key", metavar="FILE", envvar="ROUNDPROOF_KEY", help="A private key from `keygen`."),
]
Notes = Annotated[
    list[Path] | None,
    Option("--checkpoint", metavar="NOTE", help="A signed note; may repeat. Else the archive's."),
]
SinceNotes = Annotated[
    list[Path] | None,
    Option(
        "--since",
        metavar="CHECKPOINT",
        help="Check only what follows this signed note; may repeat, once for each pit.",
    ),
]
OtherRules = Annotated[
    Path | None, Option("--rules", metavar="FILE", help="Show what these would have paid.")
]
Partitions = Annotated[
    int | None,
    Option(min=1, envvar="ROUNDPROOF_PARTITIONS", help="6 unless given, or the topics' own."),
]
Replication = Annotated[int | None, Option(min=1, help="3, or as many as there are brokers.")]
Case = Annotated[
    str, Option("--case", metavar="ID", help="Your reference. Repeating it never pays twice.")
]
Reason = Annotated[str, Option(metavar="TEXT", help="Wallets and auditors will read it.")]
OwnCase = Annotated[
    str | None, Option("--case", metavar="ID", help="Your reference. Else one is made.")
]
RequestedBy = Annotated[str | None, Option(metavar="NAME", help="Else the first --key's name.")]
ApprovedBy = Annotated[
    str | None, Option(metavar="NAME", help="A second person. Else the second --key's name.")
]
SigningKeys = Annotated[
    list[Path] | None,
    Option("--key", metavar="FILE", help="Under controls: a private key to sign with; may repeat."),
]
RequestOut = Annotated[
    Path | None,
    Option("--out", metavar="FILE", help="Write the signed request here, and send nothing."),
]
WhosePit = Annotated[
    str | None, Option("--pit", metavar="PIT", help="Needed unless the ledger has just one.")
]
Yes = Annotated[bool, Option("--yes", help="Do not ask first.")]
ToLedger = Annotated[
    Path | None,
    Option(
        "--ledger",
        metavar="FILE",
        help="An embedded ledger [env var: ROUNDPROOF_LEDGER]. With --kafka, an archive or a "
        "location of volumes, so that only the topic's tail is read.",
    ),
]
OlderVolumes = Annotated[
    str | None,
    Option(
        "--volumes",
        metavar="LOCATION",
        help="With --kafka and --trust: read these, and only the topic's tail. "
        "[env var: ROUNDPROOF_VOLUMES]",
    ),
]
VolumeKeys = Annotated[
    list[str] | None,
    Option(
        "--trust",
        metavar="KEY",
        help="The verifier key, or its file, of an archiver that seals the volumes; may repeat. "
        "[env var: ROUNDPROOF_TRUST]",
    ),
]
ToKafka = Annotated[
    str | None,
    Option("--kafka", metavar="HOST:PORT", help="Through Kafka. [env var: ROUNDPROOF_KAFKA]"),
]

PREFIX = "roundproof"
HTTP = "127.0.0.1:0"
LISTEN = "127.0.0.1:8080"


def roots_in(given: list[str] | None) -> frozenset[str]:
    from roundproof_ledger.proofs.keys import all_verifiers  # Most commands need no cryptography.

    return frozenset(map(str, all_verifiers(given, "--root")))


def one_of(ledger: Path | None, kafka: str | None) -> Path | str:
    """A ledger's path or Kafka's address. A flag wins over either variable."""
    if ledger is None and kafka is None:
        path, kafka = os.environ.get("ROUNDPROOF_LEDGER"), os.environ.get("ROUNDPROOF_KAFKA")
        ledger = Path(path) if path else None
    if ledger and not kafka:
        return ledger
    if kafka and not ledger:
        return kafka
    raise BadInput("Give one source: --ledger FILE or --kafka HOST:PORT.")


def source_of(
    ledger: Path | None, kafka: str | None, prefix: str, progress: Progress = lambda _: None
) -> Source:
    if isinstance(place := one_of(ledger, kafka), Path):
        return FileSource(place, progress, warn)
    return source_at(place, prefix, progress)
