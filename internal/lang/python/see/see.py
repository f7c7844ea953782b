"""Logs the values of a module's watched expressions, and calls no method of theirs. Each module runs this text for itself."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from typing import Any

MOST_CALLS, MOST_LINES, LONGEST = 20000, 1000, 120
# Tests may replace these in their modules.
environment, dumps, open_file, write, close = os.environ, json.dumps, os.open, os.write, os.close


def of_type(kind: type, attribute: str) -> Any:
    """Asking in the usual way could run a metaclass's code."""
    return vars(type)[attribute].__get__(kind)


def show(value: Any) -> str:
    kind = type(value)
    if value is None:
        return "0None"
    if kind is bool:
        return f"?{value}"
    if kind is float or kind is int and value.bit_length() < LONGEST:
        return f"#{value!r}"
    if (kind is str or kind is bytes) and len(value) <= LONGEST:
        return '"' + (dumps(value) if kind is str else repr(value))
    name = of_type(kind, "__name__")
    if any(kind is plain for plain in (str, bytes, int, list, tuple, dict, set, frozenset)):
        return f"+a {name}" if value else f"-an empty {name}"
    decides = any(method in of_type(base, "__dict__") for base in of_type(kind, "__mro__") for method in ("__bool__", "__len__"))
    return f"~a {name}" if decides else f"+a {name}"


def watcher(log: str) -> Callable[[int, int, Any], Any]:
    calls: dict[int, int] = {}
    latest: dict[int, tuple[str, ...]] = {}
    known: dict[int, set[tuple[str, ...]]] = {}

    def note(site: int, slots: tuple[str, ...] | None) -> None:
        test = environment.get("PYTEST_CURRENT_TEST", "").rpartition(" ")[0]
        descriptor = open_file(log, os.O_WRONLY | os.O_APPEND)
        write(descriptor, dumps({"site": site, "test": test, "slots": slots}).encode() + b"\n")
        close(descriptor)

    def see(site: int, slot: int, value: Any) -> Any:
        count = calls[site] = calls.get(site, 0) + 1
        if count <= MOST_CALLS:
            slots = latest[site] = (*(latest.get(site, ()) + ("",) * slot)[:slot], show(value))
            lines = known.setdefault(site, set())
            if slots not in lines:
                lines.add(slots)
                note(site, slots)
            if count == MOST_CALLS or len(lines) == MOST_LINES:
                calls[site] = MOST_CALLS
                note(site, None)
        return value

    return see
