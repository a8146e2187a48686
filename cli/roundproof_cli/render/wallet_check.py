"""What `wallet-check` prints."""

from roundproof_sandbox.wallet_check.advice import Advice
from roundproof_sandbox.wallet_check.checking import CaseResult


def case_lines(tried: CaseResult) -> list[str]:
    if tried.result != "failed":
        return [f"{tried.result:8}{tried.case}"]
    return [f"FAILED  {tried.case}: {tried.seen}", f"        Fix: {tried.fix}"]


def advice_lines(advice: Advice) -> list[str]:
    untried = "It could not be judged. " if advice.result == "unknown" else ""
    better = [f"        Better: {advice.fix}"] if advice.fix else []
    return [f"advice  {advice.case}: {untried}{advice.seen}", *better]


def balance_note(opening: int, closing: int | None) -> str:
    if closing == opening:
        return f"The balance is back at {opening:,}."
    now = "cannot be read" if closing is None else f"is {closing:,}"
    return f"The balance was {opening:,} and now {now}: reset it yourself."
