"""What differs between two rule sets."""

from collections.abc import Iterator, Mapping

from roundproof_schemas.rules import Rules

Change = tuple[str, object, object]
"""A setting's dotted path, and its value before and after. None is an absent one."""


def rule_changes(old: Rules | None, new: Rules) -> list[Change]:
    return changes_between(old.model_dump() if old else {}, new.model_dump())


def changes_between(old: Mapping[str, object], new: Mapping[str, object]) -> list[Change]:
    return list(_changes("", old, new))


def _changes(within: str, old: Mapping[str, object], new: Mapping[str, object]) -> Iterator[Change]:
    for name in {**new, **old}:
        before, after = old.get(name), new.get(name)
        if isinstance(before, dict) or isinstance(after, dict):
            yield from _changes(f"{within}{name}.", _table(before), _table(after))
        elif before != after:
            yield within + name, before, after


def _table(value: object) -> Mapping[str, object]:
    return value if isinstance(value, dict) else {}
