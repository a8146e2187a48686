"""Write, compare, check and publish rule sets."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option, Typer

from roundproof_analysis.mathematics.counting import counted_main_game
from roundproof_analysis.mathematics.review import review_of
from roundproof_analysis.rule_diffs import rule_changes
from roundproof_analysis.rule_toml import rules_as_toml
from roundproof_cli import options
from roundproof_cli.approval import approval, routed
from roundproof_cli.publication import Publication
from roundproof_cli.render.rules import difference_lines, review_fields, review_lines, show_bar
from roundproof_cli.render.terminal import progress, show, show_bytes, show_json
from roundproof_ledger.files.rates import load_rates
from roundproof_ledger.files.terms import load_rules
from roundproof_ledger.files.text import name_of
from roundproof_schemas.errors import BadInput
from roundproof_schemas.rules import Rules
from roundproof_services.amendments.pits import current_terms

commands = Typer(
    name="rules",
    help=__doc__,
    epilog="Example: roundproof rules init > rules.toml",
    no_args_is_help=True,
)

RuleFile = Annotated[Path, Argument(metavar="FILE", help="TOML or JSON; - is standard input.")]


@commands.command(epilog="Example: roundproof rules init > rules.toml")
def init(as_json: options.AsJson = False) -> None:
    """Print the default rules as commented TOML, to start your own from."""
    _print(Rules.default(), as_json, mark_examples=True)


@commands.command("show", epilog="Example: roundproof rules show --ledger night.ledger --pit main")
def show_rules(
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="TOML or JSON.")] = None,
    ledger: options.FromLedger = None,
    kafka: options.FromKafka = None,
    prefix: options.Prefix = options.PREFIX,
    pit: options.WhosePit = None,
    as_json: options.AsJson = False,
) -> None:
    """Print a pit's current rules, or a file's, as TOML or JSON."""
    _print(_rules_from(file, ledger, kafka, prefix, pit), as_json)


@commands.command(epilog="Example: roundproof rules diff rules.toml --ledger night.ledger")
def diff(
    files: Annotated[list[Path], Argument(metavar="[OLD] NEW", help="TOML or JSON.")],
    ledger: options.FromLedger = None,
    kafka: options.FromKafka = None,
    prefix: options.Prefix = options.PREFIX,
    pit: options.WhosePit = None,
    as_json: options.AsJson = False,
) -> None:
    """Compare a file with another, or with a pit's current rules. Status 1 if they differ."""
    if len(files) > 2:
        raise BadInput("Give two files, or one file and a source.")
    new = load_rules(files[-1])
    old = _rules_from(files[0] if len(files) == 2 else None, ledger, kafka, prefix, pit)
    changes = rule_changes(old, new)
    if as_json:
        names = "setting", "before", "after"
        show_json({"changes": [dict(zip(names, change, strict=True)) for change in changes]})
    else:
        show(*(difference_lines(old, new) if changes else ["The rules are the same."]))
    raise Exit(1 if changes else 0)


@commands.command(epilog="Example: roundproof rules check rules.toml --main-game")
def check(
    file: RuleFile,
    main_game: Annotated[
        bool, Option("--main-game", help="Count the main game over every deal. Needs numpy.")
    ] = False,
    hands_a_day: Annotated[
        int, Option(metavar="N", min=1, max=10**12, help="With a progressive bet, in the pit.")
    ] = 10_000,
    strict: Annotated[bool, Option("--strict", help="End with status 1 on a warning.")] = False,
    as_json: options.AsJson = False,
) -> None:
    """Validate a rule set, and work out its odds, its returns and the most a round can cost."""
    rules = load_rules(file)
    review = review_of(rules, counted_main_game(rules, show_bar) if main_game else None)
    if as_json:
        show_json(review_fields(review, hands_a_day))
    else:
        show(f"{name_of(file)} is a valid rule set.", *review_lines(review, hands_a_day))
    raise Exit(1 if strict and review.warnings else 0)


@commands.command(
    epilog="Example: roundproof rules publish rules.toml --pit main --ledger night.ledger "
    "--reason 'New limits' --requested-by kim --approved-by lee"
)
def publish(
    reason: options.Reason,
    file: Annotated[Path | None, Argument(metavar="[FILE]", help="TOML or JSON.")] = None,
    rates: Annotated[
        Path | None,
        Option(metavar="FILE", help="Change only the multipliers, in --pit or else in every pit."),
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
    """Show what changes, then make these a pit's rules. Rounds that are open keep their own."""
    if (file is None) == (rates is None):
        raise BadInput("Give a file of rules, or --rates FILE, but not both.")
    with routed(ledger, kafka, prefix, volumes, trust, key, out) as route:
        approved = approval(route, reason, requested_by, approved_by)
        publication = Publication(route, approved, case, yes, out)
        if file:
            publication.of_rules(load_rules(file), pit)
        elif rates:
            publication.of_rates(load_rates(rates), pit)


def _print(rules: Rules, as_json: bool, *, mark_examples: bool = False) -> None:
    if as_json:
        show_json(rules.model_dump())
    else:
        show_bytes([rules_as_toml(rules, mark_examples=mark_examples).encode()])


def _rules_from(
    file: Path | None, ledger: Path | None, kafka: str | None, prefix: str, pit: str | None
) -> Rules:
    if file:
        if ledger or kafka or pit:
            raise BadInput("These rules come from a file or from a pit, not from both.")
        return load_rules(file)
    with progress("entries read") as advance:
        terms = current_terms(options.source_of(ledger, kafka, prefix, advance), pit)
    if terms.rules is None:
        raise BadInput(f"Pit {terms.pit} has no rules in this ledger.")
    return terms.rules
