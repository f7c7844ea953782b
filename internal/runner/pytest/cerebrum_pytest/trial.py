"""One run of some tests, in a fork."""

from __future__ import annotations

import atexit
import os
import signal
import sys
from collections import defaultdict
from collections.abc import Generator
from contextlib import suppress
from types import CodeType, FrameType
from typing import Any
from zlib import crc32

import pytest

from .ending import Ending
from .forks import Channel, Message
from .paths import Project, real
from .state import State
from .trace import TraceFunction, Tracer
from .trail import Trail

# Loops are counted only in a test that has used this much processor time, since counting is slow.
BUSY_SECONDS = 0.05
# A test whose calls are followed takes about this many times as long.
FOLLOWED_SLOWER = 3
# A strict trial starts counting this much sooner, and divides the limits by as much.
STRICTER = 10
OUTPUT_LIMIT = 4000


def silence(config: pytest.Config) -> None:
    """Take from pytest's own reporters the hooks that they have for each test."""
    for name in ("terminalreporter", "lfplugin", "nfplugin"):
        plugin = config.pluginmanager.get_plugin(name)
        for hook in (config.hook.pytest_runtest_logstart, config.hook.pytest_runtest_logreport, config.hook.pytest_runtest_logfinish):
            with suppress(ValueError, AttributeError):
                hook._remove_plugin(plugin)


class Trial:
    """The plugin of a process that runs tests. It reports each step, since it may not live to the end."""

    def __init__(self, request: Message, progress: Channel, project: Project, limits: Message, state: State | None = None) -> None:
        self.request, self.progress, self.project, self.limits, self.state = request, progress, project, limits, state
        self.sources = project.sources
        self.tracer = Tracer(project) if request.get("trace") else None
        # It is set if this trial skips the end of the session.
        self.ending: Ending | None = None
        self.selection: list[str] | None = request.get("tests")
        self.trail: Trail | None = None
        self.failed = False
        self.current = ""
        # The trace function of each function that has run since this test became busy, by the id of its code.
        self.counters: dict[int, tuple[CodeType, TraceFunction | None]] = {}
        # After these tests the whole suite would go on with one that this trial leaves out.
        self.before_gap: set[pytest.Item] = set()
        # A digest of the state at each of those gaps so far.
        self.fingerprint = ""
        self.exit = os._exit
        self.divisor = STRICTER if request.get("strict") else 1
        self.watches = (request.get("mutated") or request.get("strict")) and signal.getsignal(signal.SIGVTALRM) == signal.SIG_DFL
        if self.watches:
            signal.signal(signal.SIGVTALRM, self.start_counting)
        self.count_after(10 * BUSY_SECONDS)
        if self.tracer:
            # The first to be registered run last, and so see the project's own handlers run.
            atexit.register(self.tracer.stop)
            atexit.register(self.send_trace)

    def skip_ending(self, ending: Ending) -> None:
        self.ending = ending
        ending.watch()

    def count_after(self, seconds: float) -> None:
        if self.watches and self.current in self.request.get("uncounted", ()):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        elif self.watches:
            # It repeats, since a test may take the trace away.
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds / self.divisor, BUSY_SECONDS / self.divisor)

    def pytest_configure(self, config: pytest.Config) -> None:
        # Formatting a traceback takes longer than most tests do.
        config.option.tbstyle = "no"
        if self.tracer:
            config.pluginmanager.register(self.tracer)
        elif self.request["stage"] != "started":
            silence(config)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> Generator[None, Any, None]:
        if self.request.get("state"):
            self.state = State(self.project, session.items)
        self.select(session, {item.nodeid: item for item in session.items})
        outcome = yield
        self.end_early(session, outcome.excinfo is not None)

    def select(self, session: pytest.Session, by_name: dict[str, pytest.Item]) -> None:
        suite = session.items = session.items[self.request.get("from", 0) :]
        if self.selection is not None:
            session.items = [by_name[name] for name in self.selection if name in by_name]
            self.progress.send({"missing": len(session.items) < len(self.selection)})
        if (last := by_name.get(self.request.get("until", ""))) is not None:
            session.items = suite[: suite.index(last) + 1]
        if self.request.get("from") and session.items:
            # The fixtures are those that the suite's next test needs.
            session._setupstate.teardown_exact(session.items[0])
        if self.state:
            chosen = set(session.items)
            self.before_gap = {one for one, after in zip(suite, suite[1:]) if one in chosen and after not in chosen}

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item, nextitem: pytest.Item | None) -> Generator[None, Any, None]:
        self.current = item.nodeid
        self.progress.send({"current": item.nodeid})
        self.counters.clear()
        if sys.gettrace() == self.on_call:
            sys.settrace(None)
        if self.trail:
            self.trail.begin(item.nodeid, item.nodeid not in self.request.get("uncounted", ()))
        self.count_after(BUSY_SECONDS * (FOLLOWED_SLOWER if self.trail and self.trail.entries.traces else 1))
        yield
        if self.trail:
            self.trail.end(self.on_call)
            if not self.failed:
                self.trail.look(item.nodeid, nextitem.nodeid if nextitem else None)
        self.note_state(item)

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_teardown(self, item: pytest.Item) -> Generator[None, Any, None]:
        # The fixtures of a class or a module may end here, where the whole suite would keep them.
        self.note_state(item)
        yield

    def note_state(self, item: pytest.Item) -> None:
        if self.state and item in self.before_gap and not self.failed:
            self.fingerprint = str(crc32(f"{self.fingerprint} {self.state.changes()}".encode()))

    @pytest.hookimpl(hookwrapper=True)
    def pytest_fixture_setup(self, fixturedef: Any) -> Generator[None, Any, None]:
        yield
        if self.state:
            self.state.note_fixture(fixturedef)

    def pytest_runtest_logreport(self, report: pytest.TestReport | pytest.CollectReport) -> None:
        if report.failed and not hasattr(report, "wasxfail") and not self.failed:
            self.failed = True
            crash = getattr(report.longrepr, "reprcrash", None) or report.longreprtext
            self.progress.send({"failed": True, "output": f"FAILED {report.nodeid}\n{str(crash)[-OUTPUT_LIMIT:]}"})

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self.pytest_runtest_logreport(report)
        if self.failed and self.ending:
            self.exit(1)

    def pytest_sessionfinish(self) -> None:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if not self.failed:
            # No test is to blame for what fails from here on.
            self.progress.send({"current": ""})
        # A hook may end the process with no clean-up.
        self.send_trace()

    def send_trace(self) -> None:
        if self.tracer and (trace := self.tracer.news()):
            self.progress.send({"trace": trace})

    def end_early(self, session: pytest.Session, interrupted: bool) -> None:
        """End without pytest's own clean-up, which would also undo what the stage above still needs."""
        if not self.ending:
            return
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        try:
            session._setupstate.teardown_exact(None)
            failed = interrupted or self.failed or session.testsfailed > 0
            self.progress.send({"state": self.fingerprint, "lingers": int(not failed and self.ending.matters()), "trail": self.followed()})
            self.exit(int(failed))
        finally:
            self.exit(1)

    def followed(self) -> Message | None:
        return self.trail.summary(self.sources) if self.trail else None

    def start_counting(self, _signal: int, frame: FrameType | None) -> None:
        if sys.gettrace() not in (None, self.trail and self.trail.entries.note):
            return
        while frame:
            frame.f_trace = self.on_call(frame)
            frame = frame.f_back
        sys.settrace(self.on_call)

    def on_call(self, frame: FrameType, *_: object) -> Any:
        if self.trail and self.trail.entries.traces:
            self.trail.entries.note(frame)
        code = frame.f_code
        if id(code) not in self.counters:
            name = self.limits and self.sources.get(real(code.co_filename))
            self.counters[id(code)] = code, self.line_counter(name, code.co_name) if name else None
        return self.counters[id(code)][1]

    def line_counter(self, file: str, function: str) -> TraceFunction:
        # Lines move with a mutant, so limits go by the function.
        limits = [self.limits["tests"].get(test, {}).get(f"{file} {function}", 0) for test in ("", self.current)]
        most = max(self.limits["floor"], *limits if min(limits) >= 0 else [0]) // self.divisor
        counts: dict[int, int] = defaultdict(int)

        def on_line(frame: FrameType, event: str, _argument: object) -> Any:
            line = frame.f_lineno
            counts[line] += event == "line"
            if counts[line] > most and min(limits) < 0:
                self.stop_counting()
            elif counts[line] > most:
                self.progress.send({"runaway": True, "output": f"{file}:{line} ran {counts[line]} times", "trail": self.followed()})
                self.exit(1)
            return on_line

        return on_line

    def stop_counting(self) -> None:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        sys.settrace(None)
        if self.trail and self.trail.entries.traces:
            self.trail.end(self.on_call)
