"""What `status` prints."""

from typing import Any

from roundproof_cli.render.deliveries import set_aside_lines, unaddressed_lines
from roundproof_cli.render.terminal import columns, show
from roundproof_client.connection.cluster import Cluster
from roundproof_client.transactions import listing_command
from roundproof_schemas.display import figure


def show_status(now: dict[str, Any], cluster: Cluster) -> None:
    rows = [["pit", "partition", "owner", "lag", "last entry", "open rounds", "meter"]]
    for pit in now["pits"]:
        meter = figure(*(pit["jackpot"][name] for name in ("meter", "currency", "decimals")))
        counts = pit["lag"], pit["last_entry"], pit["open_rounds"]
        rows.append([pit["pit"], pit["partition"], pit["owner"] or "nobody", *counts, meter])
    with_pits = {pit["partition"] for pit in now["pits"]}
    rows += [
        ["-", each["partition"], each["owner"] or "nobody", each["lag"], "", "", ""]
        for each in now["partitions"]
        if each["partition"] not in with_pits
    ]
    show(*columns(rows, right=(1, 3, 4, 5, 6)), "", "Lag counts the partition's unsettled records.")
    for each in now["partitions"]:
        if each["blocked_at"] is not None:
            show(
                f"Partition {each['partition']} can be settled only up to an open transaction at "
                f"offset {each['blocked_at']}. If that lasts, find its publisher with:",
                f"  {listing_command(cluster, each['partition'])}",
            )
    if now["deliveries"]:
        rows = [
            [each["operator"], each["lag_offsets"], each["parked"]] for each in now["deliveries"]
        ]
        show("", *columns([["delivery to", "offsets behind", "parked because"], *rows], right=[1]))
        for each in now["deliveries"][0]["blocked_at"]:
            show(
                f"Partition {each['partition']} can be delivered only up to an open transaction at "
                f"offset {each['offset']}. If that lasts, find its producer with:",
                f"  {listing_command(cluster, each['partition'], cluster.wallet)}",
            )
    lines = [
        line
        for each in now["deliveries"]
        for line in set_aside_lines(each["operator"], each["set_aside"])
    ]
    if lines := lines + unaddressed_lines(now["unaddressed"]):
        show(*lines)
