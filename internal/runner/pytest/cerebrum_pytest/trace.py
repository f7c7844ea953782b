"""Finds which lines of the sources each test runs, and what else it does that a trace cannot follow."""

from __future__ import annotations

import _posixsubprocess
import ast
import os
import sys
import threading
import warnings
from collections import defaultdict
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from functools import cache
from time import perf_counter
from types import CodeType, FrameType
from typing import Any, Callable

import pytest

from .children import Children
from .foreign import Foreign
from .forks import Message
from .groups import Groups
from .paths import Project, loaded_modules, real
from .place import first_line, has_code, inner_statements
from .state import State

# A function with a line that runs this often in one test is followed no further there.
HOT = 2000
# A count below this has no bearing on a limit.
FEW = 20
# Where each event has its command and its environment among its arguments.
SPAWNS = {"subprocess.Popen": (1, 3), "os.system": (0, 1), "os.posix_spawn": (1, 2), "os.spawn": (2, 3), "os.exec": (1, 2)}
FORKS = {"os.fork", "os.forkpty"}
WRITES = {"os.mkdir", "os.remove", "os.rmdir", "os.rename", "os.symlink", "os.link", "os.truncate", "os.chmod", "shutil.rmtree", "sqlite3.connect"}
# The first group reads files for others, and the second reads source without a test's depending on it.
READERS = {"linecache", "tokenize", "inspect", "pathlib", "codecs", "ast", "os", "sitecustomize", "_frozen_importlib_external"}
HARMLESS = {"importlib", "_frozen_importlib", "warnings", "_py_warnings", "traceback", "doctest", "_pytest", "logging"}
# These come with nearly every call, and say nothing.
CONSTANT_EVENTS = {"object.__getattr__", "builtins.id", "sys._getframe"}

TraceFunction = Callable[[FrameType, str, object], Any]


class Span:
    """What happened during one test, or outside all."""

    def __init__(self, name: str = "", loads: bool = False) -> None:
        self.name, self.loads = name, loads
        # A test's file, from the root of the copy, and the name of its function.
        self.file = self.title = ""
        self.lines: dict[str, dict[int, int]] = defaultdict(dict)
        self.hot: dict[int, CodeType] = {}
        # The project's functions that were called, each with its globals.
        self.called: dict[int, tuple[CodeType, dict[str, Any]]] = {}
        # The lines that have run more than a few times.
        self.busy: list[tuple[CodeType, int]] = []
        self.reads: set[str] = set()
        # No other test looks at these.
        self.private: tuple[str, ...] = (sys.pycache_prefix or os.devnull, "/dev/")
        self.spawns = self.paused = self.writes = self.spoilt = False
        # It is set if something outside the process may have changed, which a fork would not bring along.
        self.reaches_out = False
        self.temporary: list[str] = []
        self.seconds = 0.0


class Tracer:
    def __init__(self, project: Project) -> None:
        self.project, self.sources = project, project.sources
        self.children, self.foreign = Children(), Foreign(project)
        self.is_own = cache(lambda file: not file.startswith("<") and project.owns(real(file)))
        packages = {module.__name__: file for module, file in loaded_modules().items() if module.__name__.split(".")[0] in ("_pytest", "pluggy")}
        self.tools = {name for name, file in packages.items() if not project.owns(file)}
        self.groups: Groups | None = None
        # The trace function of each of the sources' functions, by the id of its code.
        self.counters: dict[int, TraceFunction] = {}
        # How many lines had run outside the tests when the trace was last given.
        self.reported = -1
        self.stopped = False
        self.now = self.load = Span(loads=True)
        # The fixtures that outlast a test.
        self.shared = Span()
        self.tests: list[Span] = []
        # What each test file runs as it is imported.
        self.imports: list[Span] = []
        self.modules = set(sys.modules)
        self.running = self.load
        # Python looks this up for each event, which is slow if it is missing.
        setattr(Tracer.on_audit, "__cantrace__", False)  # noqa: B010
        sys.addaudithook(self.on_audit)
        # multiprocessing starts processes with this, which raises no audit event.
        fork_exec = _posixsubprocess.fork_exec

        def noted(*arguments: Any) -> int:
            self.note_spawn(arguments[0], None)
            return fork_exec(*arguments)

        setattr(_posixsubprocess, "fork_exec", noted)  # noqa: B010
        self.start()

    def start(self) -> None:
        threading.settrace(self.on_call)
        sys.settrace(self.on_call)

    def stop(self) -> None:
        self.stopped = True
        sys.settrace(None)

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Keep the tracer's own work out of the trace."""
        tracer, now, self.now = sys.gettrace(), self.now, Span()
        sys.settrace(None)
        try:
            yield
        finally:
            sys.settrace(tracer)
            self.now = now

    def note_spawn(self, command: Any, environment: Any) -> None:
        self.now.spawns = True
        # Libraries ask other programs about the system as they load, often in an environment of their own.
        if not self.now.loads or "python" in str(command):
            self.children.note(command, environment)

    def on_call(self, frame: FrameType, _event: str, _argument: object) -> Any:
        # Most calls are pytest's. Asking a frame for its code is dearer, as that calls the audit hook.
        if frame.f_globals.get("__package__") in self.tools:
            return None
        code = frame.f_code
        if not self.is_own(code.co_filename):
            return None
        key, path = id(code), real(code.co_filename)
        self.now.called[key] = code, frame.f_globals
        if path not in self.sources or key in self.now.hot:
            return None
        if key not in self.counters:
            self.counters[key] = self.line_counter(code, path)
        return self.counters[key]

    def line_counter(self, code: CodeType, path: str) -> TraceFunction:
        def on_line(frame: FrameType, event: str, _argument: object) -> Any:
            if event == "line":
                counts, line = self.now.lines[path], frame.f_lineno
                count = counts[line] = counts.get(line, 0) + 1
                if count == FEW:
                    self.now.busy.append((code, line))
                elif count > HOT:
                    self.now.busy.append((code, line))
                    self.now.hot[id(code)] = code
                    frame.f_trace = None
                    return None
            return on_line

        return on_line

    def on_audit(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event in CONSTANT_EVENTS or self.stopped:
            return
        if event in SPAWNS:
            self.note_spawn(*((*arguments, None)[at] for at in SPAWNS[event]))
        elif event in FORKS:
            self.now.spawns = True
            self.children.note_fork()
        elif event == "sys.settrace":
            # Someone has paused the trace, as benchmarks do.
            self.now.paused |= sys.gettrace() != self.on_call and caller() not in ("threading", __name__.split(".")[0])
        elif event in ("tempfile.mkstemp", "tempfile.mkdtemp"):
            self.now.private += (os.fsdecode(arguments[0]),)
            self.now.temporary.append(os.fsdecode(arguments[0]))
        elif event in ("socket.connect", "socket.bind", "socket.sendto", "ctypes.dlopen", "mmap.__new__"):
            self.now.reaches_out = True
        elif (event == "open" or event in WRITES) and isinstance(arguments[0], (str, bytes, os.PathLike)):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            self.now.reaches_out |= self.now is self.shared and event == "os.mkdir" and not path.endswith("__pycache__")
            if event in WRITES or arguments[2] & (os.O_WRONLY | os.O_RDWR):
                # shutil has named the whole tree before it removes the entries.
                tidying = caller() in ("_pytest", "tempfile") or caller() == "shutil" and event in ("os.remove", "os.rmdir")
                self.now.writes |= not (tidying or path.startswith(self.now.private) or ":memory:" in path or "file:memory" in path)
            elif real(path).startswith(self.project.copy) and not (path.endswith((".py", ".pyc")) and caller() in HARMLESS):
                self.now.reads.add(self.sources.get(real(path), real(path).removeprefix(self.project.copy)))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Generator[None, Any, None]:
        before = self.now
        if isinstance(collector, pytest.File):
            self.now = Span(collector.nodeid, loads=True)
            self.imports.append(self.now)
        yield
        self.now = before

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, None]:
        with self.aside():
            groups = self.groups = Groups(State(self.project, session.items), self.project.root)
        yield
        with self.aside():
            groups.close()

    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Generator[None, Any, None]:
        test = self.now = self.running = Span(item.nodeid)
        test.file, test.title = real(str(item.path)).removeprefix(self.project.copy), getattr(item, "originalname", "")
        began = perf_counter()
        yield
        test.seconds = perf_counter() - began
        # A process that a fixture has started may serve any later test. A test may also end the trace.
        test.spawns |= self.shared.spawns
        test.paused |= self.shared.paused or sys.gettrace() != self.on_call
        for span in (test, self.shared):
            test.reaches_out |= span.reaches_out or span.writes or any(map(os.path.lexists, span.temporary))
        if self.groups:
            with self.aside():
                self.groups.add_test(test.seconds, test.writes, test.spawns)
        self.tests.append(test)
        self.now = self.running = self.load
        self.start()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self) -> Generator[None, Any, None]:
        """Go on past a test that fails here, as one that measures time may. An untraced run must still pass."""
        report = (yield).get_result()
        if report.failed and report.when == "call":
            report.outcome, report.longrepr, self.running.spoilt = "passed", None, True

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        before = self.now
        if fixturedef.scope != "function":
            self.now = self.shared
        yield
        self.now = before
        if fixturedef.scope != "function":
            # The last finalizer runs first, and so before the fixture's own teardown.
            fixturedef.addfinalizer(lambda: setattr(self, "now", self.shared))
            if self.groups and fixturedef.cached_result:
                with self.aside():
                    self.groups.add_fixture(fixturedef.cached_result[0])
        elif fixturedef.argname == "tmp_path" and fixturedef.cached_result:
            self.now.private += (str(fixturedef.cached_result[0]),)

    def pytest_fixture_post_finalizer(self) -> None:
        self.now = self.running

    def news(self) -> Message | None:
        """Return the whole trace, unless it is as it was the last time."""
        before, self.reported = self.reported, sum(map(len, self.load.lines.values()))
        if before == self.reported:
            return None
        with self.aside():
            return self.summary()

    def summary(self) -> Message:
        children = self.children.lines()
        if children is not None and children.keys().isdisjoint(self.sources):
            # Plugins start Python to ask about the machine. That must not make every mutant one of start-up.
            for span in (self.load, *self.imports):
                span.spawns = False
        # Importing the standard library ahead of time changes nothing for the project.
        standard = getattr(sys, "stdlib_module_names", ())
        return {
            "loads": [self.describe(span) for span in (self.load, *self.imports)],
            "shared": self.describe(self.shared),
            "tests": [self.describe(span) for span in self.tests],
            "imports": [name for name in sys.modules if name not in self.modules and name.split(".")[0] in standard],
            "groups": self.groups.found if self.groups else [],
            "children": children and {self.sources[path]: sorted(lines) for path, lines in children.items() if path in self.sources},
            "modules": [file.removeprefix(self.project.copy) for file in loaded_modules().values() if file.startswith(self.project.copy)],
            "hot": HOT,
            "statements": {name: list(statements(path)) for path, name in self.sources.items()},
        }

    def describe(self, span: Span) -> Message:
        maybe: dict[str, list[int]] = {}
        for code in span.hot.values():
            maybe.setdefault(self.sources[real(code.co_filename)], []).extend(lines_of(code))
        most: dict[str, int] = {}
        for code, line in span.busy:
            function = f"{self.sources[real(code.co_filename)]} {code.co_name}"
            most[function] = max(most.get(function, 0), span.lines[real(code.co_filename)][line])
        return {
            "name": span.name,
            "file": span.file,
            "title": span.title,
            "seconds": span.seconds,
            "lines": {self.sources[path]: sorted(filter(None, counts)) for path, counts in span.lines.items()},
            "maybe": maybe,
            "most": most,
            "reads": sorted(span.reads),
            "spawns": span.spawns,
            "paused": span.paused,
            "writes": span.writes,
            "spoilt": span.spoilt,
            "foreign": not span.loads and any(self.foreign.is_named_by(*called) for called in span.called.values()),
            "reachesOut": span.reaches_out,
        }


def caller() -> str:
    """Name the package on whose behalf a file is used. Only an audit hook may call this."""
    frame: FrameType | None = sys._getframe(2)
    while frame and (package := str(frame.f_globals.get("__name__", "")).split(".")[0]) in READERS:
        frame = frame.f_back
    return package if frame else ""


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
