"""Tells whether tests have left anything in the project's modules that a later test could see."""

from __future__ import annotations

import gc
import os
import re
import sys
from collections.abc import Iterable
from operator import is_
from types import BuiltinFunctionType, CodeType, FrameType, FunctionType, ModuleType
from typing import Any
from zlib import crc32

import pytest

from .paths import Project, loaded_modules, real

ATOMS = {type(None), bool, int, float, complex, str, bytes}
# Every test changes these packages' objects.
RESTLESS = {"_pytest", "pluggy", "logging", "_abc", "threading"}
# These decorate one test, and keep only what they need to undo their patches.
PATCHERS = {("unittest.mock", "_patch"), ("unittest.mock", "_patch_dict"), ("freezegun.api", "_freeze_time")}
# Python and unittest keep notes under these names, which tell a later test nothing.
NOTES = frozenset(("__warningregistry__", "__slotnames__", "_class_cleanups", "tearDown_exceptions"))
# Objects are compared this many at a time, and one by one only where that shows a change.
BLOCK = 32
ADDRESS = re.compile(r"0x[0-9a-f]+")


class State:
    """Holds every object that the project's modules lead to, and what each referred to when it was made."""

    def __init__(self, project: Project, tests: Iterable[pytest.Item]) -> None:
        self.project, self.test_files = project, {real(str(test.path)) for test in tests}
        self.modules = self.own_modules()
        self.names = {module.__name__ for module in self.modules}
        self.objects: list[object] = []
        self.index: dict[int, int] = {}
        # The values of the fixtures that outlast a test.
        self.shared: list[object] = []
        pending: list[object] = [vars(module) for module in self.modules] + [sys.path]
        for module in list(sys.modules.values()):
            if type(module) is ModuleType and module not in self.modules:
                self.index[id(vars(module))] = -1
        while pending:
            found = pending.pop()
            if id(found) not in self.index and self.follows(found):
                self.index[id(found)] = len(self.objects)
                self.objects.append(found)
                pending += referents_of(found)
        # A new mutant's code is no change of state.
        self.functions = [found for found in self.objects if type(found) is FunctionType]
        self.objects = [found for found in self.objects if type(found) is not FunctionType]
        self.referents = [referents_of(found) for found in self.objects]
        self.blocks = {start: gc.get_referents(*self.objects[start : start + BLOCK]) for start in range(0, len(self.objects), BLOCK)}
        self.bare = [function for function in self.functions if not vars(function)]
        self.process = self.of_process()

    def own_modules(self) -> list[ModuleType]:
        found = loaded_modules().items()
        return [module for module, file in found if file in self.test_files or self.project.owns(file)]

    def follows(self, found: object) -> bool:
        kind = type(found)
        if kind in ATOMS or issubclass(kind, (ModuleType, CodeType, FrameType, BuiltinFunctionType)):
            return False
        if issubclass(kind, (type, FunctionType)):
            return str(getattr(found, "__module__", "")) in self.names
        return str(kind.__module__).split(".")[0] not in RESTLESS and (str(kind.__module__), kind.__name__) not in PATCHERS

    def note_fixture(self, fixturedef: Any) -> None:
        if fixturedef.scope != "function" and fixturedef.cached_result:
            self.shared.append(fixturedef.cached_result[0])

    def of_process(self) -> object:
        return {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}, os.getcwd()

    def changes(self) -> str:
        """Return a digest of what has changed, which equal changes give in any fork. It is "" if nothing has."""
        changed: list[object] = [value for value in self.shared if value is not None]
        for start, before in self.blocks.items():
            if not identical(gc.get_referents(*(block := self.objects[start : start + BLOCK])), before):
                for number, found in enumerate(block, start):
                    if not identical(now := referents_of(found), self.referents[number]):
                        changed += [number, *keys(found), *now]
        changed += filter(None, map(vars, self.bare))
        if (process := self.of_process()) != self.process:
            changed.append(process)
        for module in self.own_modules()[len(self.modules) :]:
            self.names.add(module.__name__)
            changed += referents_of(vars(module))
        return f"{self.digest(changed):x}" if changed else ""

    def digest(self, pending: list[object]) -> int:
        total = 0
        seen: dict[int, object] = {}
        while pending:
            found = pending.pop()
            kind = type(found)
            if kind in ATOMS:
                text = hex(found) if type(found) is int else repr(found)
            elif id(found) in self.index or id(found) in seen:
                text = str(self.index.get(id(found)))
            elif not self.follows(found):
                text = kind.__name__
            else:
                seen[id(found)] = found
                referents = [*keys(found), *referents_of(found)]
                pending += referents
                # What has no referents is written in C, and shows its value in no other way.
                text = f"{kind.__name__}{len(referents)}" if referents else ADDRESS.sub("", repr(found))
            total = crc32(text.encode(errors="replace") + b"\0", total)
        return total


def identical(these: list[object], those: list[object]) -> bool:
    return len(these) == len(those) and all(map(is_, these, those))


def referents_of(found: object) -> list[object]:
    referents = gc.get_referents(found)
    if type(found) is dict and (names := [name for name in NOTES if name in found]):
        notes = {id(found[name]) for name in names}
        return [one for one in referents if id(one) not in notes and not (type(one) is str and one in NOTES)]
    return referents


def keys(found: object) -> Iterable[object]:
    """The garbage collector leaves out keys that are all strings."""
    return [key for key in dict.keys(found) if not (type(key) is str and key in NOTES)] if isinstance(found, dict) else ()
