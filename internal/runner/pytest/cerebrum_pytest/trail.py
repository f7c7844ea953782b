"""Follows the tests that reach a mutant, which may lead them where the trace has not been."""

from __future__ import annotations

import resource
from collections.abc import Callable
from typing import Any

from .entries import Entries
from .forks import Message
from .paths import real
from .state import State

# A look at the state can cost as much as several tests.
MOST_LOOKS = 4
ANY_LINE = 0


class Trail:
    def __init__(self, tests: list[str], state: State | None, before: str) -> None:
        """before is the digest of the state as the trial begins."""
        self.tests, self.state, self.before = set(tests), state, before
        self.entries = Entries()
        self.lost = False
        # It is set while no followed test is known, or feared, to have left something behind.
        self.contained = state is not None
        self.looks = 0

    def begin(self, test: str, may_trace: bool) -> None:
        """Start on a test, if it is one to follow."""
        if test in self.tests:
            self.lost = self.lost or not may_trace or not self.entries.start()

    def end(self, counter: Callable[..., Any]) -> None:
        """End a test."""
        self.lost |= not self.entries.stop(counter)

    def look(self, test: str, after: str | None) -> None:
        """Look at the state where a run of followed tests ends."""
        if self.state and self.contained and test in self.tests and after not in self.tests:
            self.looks += 1
            self.contained = self.looks <= MOST_LOOKS and self.state.changes() == self.before

    def summary(self, sources: dict[str, str]) -> Message | None:
        entered: dict[str, list[int]] = {}
        # The mutant may have led a test to start a process.
        self.lost |= resource.getrusage(resource.RUSAGE_CHILDREN).ru_minflt > 0
        for code in list(self.entries.codes.values()):
            self.lost |= code.co_name in ("_execute_child", "_Popen")
            if name := sources.get(real(code.co_filename)):
                entered.setdefault(name, []).append(ANY_LINE if code.co_name == "<module>" else code.co_firstlineno)
        return None if self.lost else {"entered": entered, "contained": self.contained}
