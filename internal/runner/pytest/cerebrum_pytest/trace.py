"""Finds which lines of the sources each test runs, and what else it does that a trace cannot follow."""

from __future__ import annotations

import _posixsubprocess
import ast
import os
import sys
import threading
import warnings
from collections.abc import Generator, Iterator
from time import perf_counter
from types import CodeType, FrameType
from typing import Any

import pytest

from .forks import Message
from .place import first_line, has_code, inner_statements

# A function with a line that runs this often in one test is followed no further there.
HOT = 2000
# A count below this has no bearing on a limit.
FEW = 20
SPAWNS = {"subprocess.Popen", "os.system", "os.fork", "os.forkpty", "os.posix_spawn", "os.spawn", "os.exec"}
# The first group reads files for others, and the second reads source without a test's depending on it.
READERS = {"linecache", "tokenize", "inspect", "pathlib", "codecs", "ast", "sitecustomize", "_frozen_importlib_external"}
HARMLESS = {"importlib", "_frozen_importlib", "warnings", "_py_warnings", "traceback", "doctest", "_pytest", "logging"}


class Span:
    """What happened during one test, or outside all."""

    def __init__(self, name: str = "", loads: bool = False) -> None:
        self.name, self.loads = name, loads
        self.lines: dict[str, dict[int, int]] = {}
        self.hot: dict[int, CodeType] = {}
        self.most: dict[str, int] = {}
        self.reads: set[str] = set()
        self.blind = self.writes = False
        self.seconds = 0.0


class Tracer:
    def __init__(self, sources: dict[str, str]) -> None:
        self.sources = sources
        self.now = self.load = Span(loads=True)
        # The fixtures that outlast a test.
        self.shared = Span()
        self.tests: list[Span] = []
        # What each test file runs as it is imported.
        self.imports: list[Span] = []
        self.modules = set(sys.modules)
        self.private = (os.environ["TMPDIR"], sys.pycache_prefix or os.devnull, "/dev/")
        sys.addaudithook(self.on_audit)
        # multiprocessing starts processes with this, which raises no audit event.
        fork_exec = _posixsubprocess.fork_exec

        def noted(*arguments: Any) -> int:
            self.on_audit("subprocess.Popen", (None, arguments[0]))
            return fork_exec(*arguments)

        setattr(_posixsubprocess, "fork_exec", noted)  # noqa: B010
        self.start()

    def start(self) -> None:
        threading.settrace(self.on_call)
        sys.settrace(self.on_call)

    def on_call(self, frame: FrameType, _event: str, _argument: object) -> Any:
        code = frame.f_code
        return self.on_line if code.co_filename in self.sources and id(code) not in self.now.hot else None

    def on_line(self, frame: FrameType, event: str, _argument: object) -> Any:
        if event == "line":
            code = frame.f_code
            counts = self.now.lines.setdefault(code.co_filename, {})
            count = counts[frame.f_lineno] = counts.get(frame.f_lineno, 0) + 1
            if count > FEW:
                function = f"{self.sources[code.co_filename]} {code.co_name}"
                self.now.most[function] = max(self.now.most.get(function, 0), count)
                if count > HOT:
                    self.now.hot[id(code)] = code
                    frame.f_trace = None
                    return None
        return self.on_line

    def on_audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in SPAWNS:
            # Libraries ask other programs about the system as they load.
            self.now.blind |= not self.now.loads or event == "os.fork" or "python" in str(arguments[:2])
        elif event == "open" and isinstance(arguments[0], (str, os.PathLike)):
            path = os.path.abspath(arguments[0])
            if arguments[2] & (os.O_WRONLY | os.O_RDWR):
                self.now.writes |= not str(path).startswith(self.private)
            elif path in self.sources:
                frame: FrameType | None = sys._getframe(1)
                while frame and package_of(frame) in READERS:
                    frame = frame.f_back
                if frame and package_of(frame) not in HARMLESS:
                    self.now.reads.add(path)

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        before = self.now
        if isinstance(collector, pytest.File):
            self.now = Span(collector.nodeid, loads=True)
            self.imports.append(self.now)
        yield
        self.now = before

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        test = self.now = Span(item.nodeid)
        began = perf_counter()
        yield
        test.seconds = perf_counter() - began
        # A process that a fixture has started may serve any later test. A test may also end the trace.
        test.blind |= self.shared.blind or sys.gettrace() != self.on_call
        self.tests.append(test)
        self.now = self.load
        self.start()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        before = self.now
        if fixturedef.scope != "function":
            self.now = self.shared
        yield
        self.now = before

    def finish(self) -> Message:
        sys.settrace(None)
        # Importing the standard library ahead of time changes nothing for the project.
        standard = getattr(sys, "stdlib_module_names", ())
        return {
            "loads": [self.describe(span) for span in (self.load, *self.imports)],
            "shared": self.describe(self.shared),
            "tests": [self.describe(span) for span in self.tests],
            "imports": [name for name in sys.modules if name not in self.modules and name.split(".")[0] in standard],
            "hot": HOT,
            "statements": {name: list(statements(path)) for path, name in self.sources.items()},
        }

    def describe(self, span: Span) -> Message:
        maybe: dict[str, list[int]] = {}
        for code in span.hot.values():
            maybe.setdefault(self.sources[code.co_filename], []).extend(lines_of(code))
        return {
            "name": span.name,
            "seconds": span.seconds,
            "lines": {self.sources[path]: sorted(filter(None, counts)) for path, counts in span.lines.items()},
            "maybe": maybe,
            "most": span.most,
            "reads": [self.sources[path] for path in span.reads],
            "blind": span.blind,
            "writes": span.writes,
        }


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", "")).split(".")[0]


def lines_of(code: CodeType) -> set[int]:
    from dis import findlinestarts

    return {line for _, line in findlinestarts(code) if line}


def statements(path: str) -> Iterator[tuple[int, int]]:
    """Yield the lines of each statement of a file, without those of the statements in it."""
    try:
        with open(path, "rb") as file, warnings.catch_warnings():
            warnings.simplefilter("ignore")
            pending = list(inner_statements(ast.parse(file.read())))
    except (OSError, SyntaxError, ValueError):
        return
    while pending:
        node = pending.pop()
        inner = list(inner_statements(node))
        pending += inner
        if has_code(node):
            yield first_line(node), max(node.lineno, first_line(inner[0]) - 1 if inner else node.end_lineno or 0)
