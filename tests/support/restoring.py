"""Playing on a site before and after a restore."""

import json

from roundproof import Publisher, VerdictReader
from tests.support.commands import by_pit, run
from tests.support.controls import key_file


def play(site, events):
    """Gives each one's verdict, once it has one."""
    kafka, prefix = site.cluster.kafka, site.cluster.prefix
    with (
        Publisher(kafka, prefix=prefix) as publisher,
        VerdictReader(kafka, prefix=prefix) as reader,
    ):
        receipts = publisher.publish_all(json.dumps(each) for each in events)
        return [reader.verdict_of(each).verdict for each in receipts]


def archive(site, path, *options, status=0):
    run("archive", *site.source, "--ledger", path, *options, status=status)
    return path


def restore(site, *arguments, status=0):
    return run("restore", *arguments, *site.source, status=status)


def release(site, held):
    """The hold that this instruction names, as two officers would."""
    keys = [f"--key={key_file(site.folder, officer)}" for officer in ("kim", "lee")]
    return run("holds", "release", held["hold"], "--reason=video", *keys, *site.source, "--yes")


def exported(what, *source):
    return by_pit(run("export", what, *source).raw)
