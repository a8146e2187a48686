"""A finding in a page's language. Its own `problem` is English, and programs may rely on that."""

import json
import re

from roundproof_replay.findings import Finding
from roundproof_replay.wording import Words, phrases

_CAUSES = {
    "is not what the rules give": "not_the_rules",
    "is not what was hashed": "not_hashed",
    "is not in the ledger that was signed": "not_signed",
    "are not those that were signed": "other_history",
    "is not as Roundproof writes one": "misshapen",
    "is missing": "missing",
    "the policy": "no_quorum",
    " cosigned.": "cosignature",
    "is later than the checkpoint": "later",
    "No checkpoint is for pit": "no_checkpoint",
    "its end is cut off": "cut_off",
    "is left out": "left_out",
    "leaves out some": "left_out",
    "upgrade": "newer",
    "signature": "signature",
    "trusted": "signature",
    "The studio can see the details": "ask_the_studio",
}
"""By a part of the English. Any other finding is told by its verdict and its place."""


def finding_in_words(finding: Finding, say: Words) -> str:
    """With the field and both values, where they are numbers. `differences` gives them as money."""
    values = finding.recorded, finding.recomputed
    name = field_in_words(finding.field or "", say)
    if not (name and all(type(each) is int for each in values)):
        return problem_in_words(finding, say)
    recorded, recomputed = map(json.dumps, values)
    both = say("finding.values", field=name, recorded=recorded, recomputed=recomputed)
    return f"{problem_in_words(finding, say)} {both}"


def problem_in_words(finding: Finding, say: Words) -> str:
    if say.language == "en":
        return finding.problem
    known = (cause for part, cause in _CAUSES.items() if part in finding.problem)
    cause = say(f"finding.{next(known, finding.verdict)}")
    if finding.pit is None or finding.seq is None:
        return cause
    return say("finding.at", pit=finding.pit, seq=finding.seq, cause=cause)


def field_in_words(path: str, say: Words) -> str | None:
    """Of an entry's field, such as `instruction.lines[0].returned`, if it has a plain name."""
    first, *_, last = ["", *re.sub(r"\[\d+\]", "", path).split(".")][-2:]
    known = phrases(say.language)
    if f"field.{first}" in known and f"figure.{last}" in known and first != "instruction":
        return say(f"field.{first}", figure=say(f"figure.{last}"))
    return known.get(f"field.{last}") if last not in ("before", "after", "movement") else None
