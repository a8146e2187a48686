"""The replay command."""

from typer import Typer

from roundproof_cli import options
from roundproof_cli.render import stories
from roundproof_cli.render.terminal import progress
from roundproof_ledger.files.terms import load_rules
from roundproof_replay.rounds.replay import replay_round
from roundproof_replay.trust import Trust
from roundproof_replay.zones import zone_named

commands = Typer()


@commands.command(epilog="Example: roundproof replay r42 --ledger night.ledger")
def replay(
    round_id: options.RoundId,
    ledger: options.FromLedger = None,
    kafka: options.FromKafka = None,
    prefix: options.Prefix = options.PREFIX,
    pit: options.WhichPit = None,
    notes: options.Notes = None,
    trust: options.TrustedKeys = None,
    policy: options.PolicyFile = None,
    rules: options.OtherRules = None,
    as_json: options.AsJson = False,
    html: options.Html = None,
    lang: options.Lang = "en",
    zone: options.Zone = None,
) -> None:
    """Decide one round again from its events, compare it with the record, and tell its story."""
    shown_in = zone_named(zone or "UTC")
    trusted, other = (
        Trust.of(trust or [], notes or [], (), policy),
        load_rules(rules) if rules else None,
    )
    with progress("entries read") as advance:
        result = replay_round(
            options.source_of(ledger, kafka, prefix, advance), round_id, pit, trusted
        )
    stories.report(result, as_json, html, lang, shown_in, other)
