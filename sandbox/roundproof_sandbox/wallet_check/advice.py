"""What a wallet does beyond its duties. It is reported, and never fails the check."""

from typing import Literal, NamedTuple

from roundproof_sandbox.wallet_check.endpoint import Answer
from roundproof_services.http_client import BUSY

Result = Literal["refused", "retried", "dropped", "paid", "unknown"]

OTHER_CONTENT = "other_content"
FIX = (
    "Store each instruction's content with its `id`. If a known `id` comes with other content, "
    "as it can after a restore, move no money, raise an alarm and answer 422."
)


class Advice(NamedTuple):
    case: str
    result: Result
    seen: str
    fix: str | None


def on_other_content(answer: Answer, moved: int) -> Advice:
    """From the answer to a known id with another amount, and how far that moved the balance."""
    result: Result
    if moved:
        result, what = "paid", f"was paid, and moved the balance by {moved:,}"
    elif answer.is_success:
        result, what = "dropped", "was dropped as a repeat"
    elif answer.status < 500 and answer.status not in BUSY:
        result, what = "refused", "was refused"
    else:
        result, what = "retried", "moved no money, but `deliver` would retry it for ever"
    seen = f"A known id with another amount {what}. The wallet answered {answer}."
    return Advice(OTHER_CONTENT, result, seen, None if result == "refused" else FIX)
