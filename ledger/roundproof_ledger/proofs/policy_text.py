"""Writing a policy for a ledger's pits."""

from collections.abc import Iterator, Sequence

from roundproof_ledger.proofs.checkpoints import origin_of
from roundproof_ledger.proofs.policies import NOBODY, Policy
from roundproof_ledger.proofs.witnesses import Witness
from roundproof_schemas.errors import BadInput
from roundproof_schemas.signed.keys import Verifier

_GROUP = "witnesses"


def policy_text(
    origin: str,
    pits: Sequence[str],
    keys: Sequence[Verifier],
    witnesses: Sequence[str],
    quorum: str | None,
) -> str:
    """Each witness is `[NAME] KEY [URL]`. By default any two quorums share a witness."""
    logs = dict.fromkeys(
        Verifier(origin_of(pit, origin), key.public) for pit in pits for key in keys
    )
    listed = [_words_of(each) for each in witnesses]
    lines = [
        "# A C2SP tlog-policy. Each witness must be given every log's key.",
        *(f"log {log}" for log in logs),
        "",
        *(" ".join(["witness", *words]) for words in listed),
        *_quorum_lines([name for name, *_ in listed], quorum),
    ]
    text = "\n".join(lines) + "\n"
    try:
        Policy.parse(text)
    except ValueError as error:
        cause = str(error).partition(", ")[2]
        raise BadInput(f"--witness and --quorum make no policy: {cause}.") from None
    return text


def _words_of(given: str) -> list[str]:
    words = given.split()
    if words and "+" in words[0]:
        words.insert(0, words[0].partition("+")[0])
    try:
        if len(words) not in (2, 3):
            raise ValueError("give its key, and then its URL after a space")
        Witness.parse(*words)
    except ValueError as error:
        raise BadInput(f"A --witness cannot be used: {error}.") from None
    return words


def _quorum_lines(names: list[str], quorum: str | None) -> Iterator[str]:
    if quorum == NOBODY or not (names or quorum):
        yield f"quorum {NOBODY}"
    elif not names or len((quorum or "1").split()) != 1:
        raise BadInput("--quorum is a number, any or all, of the witnesses that --witness gives.")
    else:
        yield f"group {_GROUP} {quorum or len(names) // 2 + 1} {' '.join(names)}"
        yield f"quorum {_GROUP}"
