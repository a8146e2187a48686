"""Write off instructions that are set aside and must never be paid, and list those."""

from pathlib import Path
from typing import Annotated

from typer import Abort, Argument, Option, Typer, confirm

from roundproof_cli import options
from roundproof_cli.render.deliveries import order_stored, write_off_lines
from roundproof_cli.render.terminal import show, show_json
from roundproof_client.connection.cluster import Cluster
from roundproof_schemas.errors import BadInput, Unfinished
from roundproof_services.delivery import orders
from roundproof_services.delivery.write_offs import read_write_offs, write_offs_in

commands = Typer(
    name="write-offs",
    help=__doc__,
    epilog="Example: roundproof write-offs list --kafka localhost:9092",
    no_args_is_help=True,
)


@commands.command(
    epilog="Example: roundproof write-offs add ID --kafka localhost:9092 --operator acme "
    "--reason 'never debited' --requested-by kim --approved-by lee"
)
def add(
    ids: Annotated[list[str], Argument(metavar="ID...", help="As `status` gives them.")],
    kafka: options.Kafka,
    operator: Annotated[str, Option(metavar="O")],
    reason: Annotated[str, Option(metavar="TEXT", help="It is kept for ever.")],
    requested_by: Annotated[str, Option(metavar="NAME")],
    approved_by: Annotated[str, Option(metavar="NAME", help="A second person.")],
    prefix: options.Prefix = options.PREFIX,
    yes: options.Yes = False,
) -> None:
    """Never send these instructions, and send their players' later ones."""
    cluster = Cluster.at(kafka, prefix)
    drafts = orders.draft_write_offs(
        cluster, operator, ids, reason=reason, requested_by=requested_by, approved_by=approved_by
    )
    show(*write_off_lines(drafts), "A write-off cannot be undone.")
    try:
        if not yes and not confirm("Go ahead?", err=True):
            raise Unfinished("Nothing was done.")
    except Abort:
        raise BadInput("Nobody answered, so nothing was done. In a script, give --yes.") from None
    is_done = orders.write_off(cluster, operator, drafts)
    show(f"Written off: {len(drafts)}.", *[] if is_done else [order_stored(operator)])


@commands.command("list", epilog="Example: roundproof write-offs list --kafka localhost:9092")
def list_write_offs(
    kafka: options.Kafka,
    operator: Annotated[str | None, Option(metavar="O", help="Only this operator's.")] = None,
    prefix: options.Prefix = options.PREFIX,
    as_json: options.AsJson = False,
) -> None:
    """List the write-offs, oldest first."""
    write_offs = read_write_offs(Cluster.at(kafka, prefix), operator)
    if as_json:
        for each in write_offs:
            show_json(each.model_dump(mode="json"))
    else:
        show(*write_off_lines(write_offs) or ["Nothing has been written off."])


@commands.command(
    "import", epilog="Example: roundproof write-offs import write-offs.jsonl --kafka localhost:9092"
)
def import_write_offs(
    file: Annotated[Path, Argument(metavar="FILE", help="What `write-offs list --json` printed.")],
    kafka: options.Kafka,
    prefix: options.Prefix = options.PREFIX,
) -> None:
    """Carry write-offs over to restored topics."""
    write_offs = write_offs_in(file)
    new = orders.carry_over(Cluster.at(kafka, prefix), write_offs)
    show(f"Write-offs imported: {new}. Already there: {len(write_offs) - new}.")
