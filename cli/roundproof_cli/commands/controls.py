"""Write, compare and publish a pit's controls: its officers, keys, lists and thresholds."""

from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

from roundproof_analysis.controls.review import control_changes
from roundproof_analysis.controls.toml import controls_as_toml, first_draft
from roundproof_cli import options
from roundproof_cli.approval import approval, carry_out, routed
from roundproof_cli.publication import say_if_new
from roundproof_cli.render.controls import change_lines, warning_lines
from roundproof_cli.render.terminal import progress, show, show_bytes, show_json, warn
from roundproof_ledger.files.terms import load_controls
from roundproof_ledger.proofs.keys import all_verifiers, verifiers_in
from roundproof_schemas.errors import BadInput
from roundproof_schemas.rules import Rules
from roundproof_schemas.signed.controls import Controls
from roundproof_services.amendments.amendments import Route
from roundproof_services.amendments.pits import Terms, amending_pit, case_for, current_terms

commands = Typer(
    name="controls",
    help=__doc__,
    epilog="Example: roundproof controls init > controls.toml",
    no_args_is_help=True,
)


@commands.command(
    epilog="Example: roundproof controls init --officer kim.pub --officer lee.pub "
    "--officer ana.pub --table T1=table-1.pub > controls.toml"
)
def init(
    officer: Annotated[
        list[str] | None, Option(metavar="KEY", help="A verifier key, or its file; may repeat.")
    ] = None,
    table: Annotated[
        list[str] | None, Option(metavar="ID=KEY", help="A table and its key; may repeat.")
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Print controls as commented TOML, to start your own from. The thresholds are examples."""
    officers = list(map(str, all_verifiers(officer, "--officer")))
    table_keys: dict[str, list[str]] = {}
    for name, equals, given in (each.partition("=") for each in table or ()):
        if not (name and equals):
            raise BadInput("--table takes a table's id and its key, such as T1=table-1.pub.")
        table_keys.setdefault(name, []).extend(map(str, verifiers_in(given, "--table")))
    _print(first_draft(officers, table_keys), Rules.default(), as_json)


@commands.command("show", epilog="Example: roundproof controls show --ledger night.ledger")
def show_controls(
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="TOML or JSON.")] = None,
    ledger: options.FromLedger = None,
    kafka: options.FromKafka = None,
    prefix: options.Prefix = options.PREFIX,
    pit: options.WhosePit = None,
    as_json: options.AsJson = False,
) -> None:
    """Print a pit's controls or a file's, with warnings. With both, the pit gives the rules."""
    terms = (
        Terms("") if file and not (ledger or kafka or pit) else _terms(ledger, kafka, prefix, pit)
    )
    if file:
        controls = load_controls(file)
    elif current := terms.controls:
        controls = current.controls
        warn(f"Controls number {current.count} of {current.origin}, from entry {current.seq}.")
    else:
        raise BadInput(f"Pit {terms.pit} has no controls in this ledger.")
    _print(controls.model_dump(exclude_none=True), terms.rules, as_json)
    for line in warning_lines(controls, terms.rules):
        warn(line)


@commands.command(epilog="Example: roundproof controls diff controls.toml --ledger night.ledger")
def diff(
    files: Annotated[list[Path], Argument(metavar="[OLD] NEW", help="TOML or JSON.")],
    ledger: options.FromLedger = None,
    kafka: options.FromKafka = None,
    prefix: options.Prefix = options.PREFIX,
    pit: options.WhosePit = None,
    as_json: options.AsJson = False,
) -> None:
    """Compare a file with another, or with a pit's current controls. Status 1 if they differ."""
    if len(files) > 2 or (len(files) == 2 and (ledger or kafka or pit)):
        raise BadInput("Give two files, or one file and a source.")
    new = load_controls(files[-1])
    old: Controls | None
    if len(files) == 2:
        old, rules = load_controls(files[0]), None
    else:
        terms = _terms(ledger, kafka, prefix, pit)
        old, rules = terms.controls.controls if terms.controls else None, terms.rules
    changes, warnings = control_changes(old, new), warning_lines(new, rules)
    if as_json:
        listed = [dict(zip(("setting", "before", "after"), each, strict=True)) for each in changes]
        show_json({"changes": listed, "warnings": warnings})
    else:
        show(
            *(change_lines(old, new, rules) if changes else ["The controls are the same."]),
            *warnings,
        )
    raise Exit(1 if changes else 0)


@commands.command(
    epilog="Example: roundproof controls publish controls.toml --origin casino.example/live "
    "--reason 'Board decision' --key kim.key --approved-by lee --out controls.request "
    "--kafka localhost:9092"
)
def publish(
    file: Annotated[Path, Argument(metavar="FILE", help="TOML or JSON; - is standard input.")],
    reason: options.Reason,
    origin: Annotated[
        str | None,
        Option(
            metavar="NAME", help="For first controls: the deployment's name, which is its root's."
        ),
    ] = None,
    requested_by: options.RequestedBy = None,
    approved_by: options.ApprovedBy = None,
    key: options.SigningKeys = None,
    out: options.RequestOut = None,
    pit: options.WhosePit = None,
    case: options.OwnCase = None,
    ledger: options.ToLedger = None,
    kafka: options.ToKafka = None,
    prefix: options.Prefix = options.PREFIX,
    volumes: options.OlderVolumes = None,
    trust: options.VolumeKeys = None,
    yes: options.Yes = False,
) -> None:
    """Show what changes, then make these a pit's controls. They judge every later event."""
    new = load_controls(file)
    with (
        routed(ledger, kafka, prefix, volumes, trust, key, out) as route,
        amending_pit(route, pit, may_start=True) as (amendments, terms),
    ):
        pit, current = terms.pit, terms.controls
        say_if_new(route, amendments, terms)
        if current and not control_changes(current.controls, new) and case is None:
            show(f"Pit {pit} has had these controls since entry {current.seq}: nothing to do.")
            return
        origin = origin or (current.origin if current else _root_among(route, new))
        officers = [each for each in route.signers if each.verifier.name != origin]
        fields = {"type": "controls_published", "controls": new.model_dump(exclude_none=True)}
        fields |= approval(route._replace(signers=officers), reason, requested_by, approved_by)
        case = case_for(fields, current) if case is None else case
        trial = amendments.try_out(case, fields | {"pit": pit, "origin": origin})
        carry_out(amendments, [trial], yes, out)


def _root_among(route: Route, controls: Controls) -> str:
    names = {each.verifier.name for each in route.signers} - {
        each.name for each in controls.officers
    }
    if len(names) != 1:
        raise BadInput("First controls need --origin: the deployment's name, and its root key's.")
    return names.pop()


def _terms(ledger: Path | None, kafka: str | None, prefix: str, pit: str | None) -> Terms:
    with progress("entries read") as advance:
        return current_terms(options.source_of(ledger, kafka, prefix, advance), pit)


def _print(fields: dict[str, Any], rules: Rules | None, as_json: bool) -> None:
    if as_json:
        show_json(fields)
    else:
        show_bytes([controls_as_toml(fields, rules).encode()])
