"""The audit command."""

from typer import Typer

from roundproof_analysis.what_if import paid_differently
from roundproof_cli import options
from roundproof_cli.render import verdicts, what_ifs
from roundproof_cli.render.terminal import progress, show, show_json
from roundproof_ledger.files.terms import load_rules
from roundproof_ledger.store.store import Store
from roundproof_replay.audit.audit import audit as audit_source
from roundproof_replay.audit.scope import scope_of
from roundproof_replay.periods import Period
from roundproof_replay.rounds.what_if import WouldPay
from roundproof_replay.trust import Trust
from roundproof_replay.wording import Words
from roundproof_schemas.errors import BadInput

commands = Typer()


@commands.command(epilog="Example: roundproof audit --kafka localhost:9092 --json")
def audit(
    ledger: options.FromLedger = None,
    kafka: options.FromKafka = None,
    prefix: options.Prefix = options.PREFIX,
    pit: options.OnlyPit = None,
    notes: options.Notes = None,
    starts: options.SinceNotes = None,
    trust: options.TrustedKeys = None,
    policy: options.PolicyFile = None,
    root: options.Roots = None,
    rules: options.OtherRules = None,
    since: options.Since = None,
    until: options.Until = None,
    zone: options.Zone = None,
    as_json: options.AsJson = False,
) -> None:
    """Decide every event again, from each pit's first entry, and compare with the record.

    With --since, decide only what follows a trusted checkpoint, and check that it extends it.

    With --rules, also list everyone whom those rules would have paid differently, in the rounds
    that opened between --from and --to.
    """
    if (since or until) and not rules:
        raise BadInput(
            "An audit covers whole pits, or what follows --since; --from and --to are for --rules."
        )
    trusted = Trust.of(trust or [], notes or [], starts or [], policy)
    other = load_rules(rules) if rules else None
    period, roots = Period.of(since, until, zone), options.roots_in(root)
    would_pay: list[WouldPay] = []

    def try_other_rules(store: Store, _: object) -> None:
        if other:
            with progress("rounds tried") as advance:
                would_pay[:] = paid_differently(store, other, pit, period, advance)

    with progress("entries read") as reading, progress("entries audited") as advance:
        source = options.source_of(ledger, kafka, prefix, reading)
        report = audit_source(source, pit, trusted, advance, try_other_rules, roots)
    changed = would_pay if other and not report.findings else None
    scope = scope_of(report, Words())
    if as_json:
        show_json(report.as_json(scope) | what_ifs.as_json(changed))
    else:
        show(*verdicts.of_audit(report, scope))
        if changed is not None:
            show("", *what_ifs.of_audit(changed))
    verdicts.conclude(report.findings)
