"""Notes which functions are entered, by the cheapest means that this Python has."""

from __future__ import annotations

import sys
import threading
from collections.abc import Callable
from types import CodeType, FrameType
from typing import Any

# Python 3.12 and later have it. Unlike a trace function, it costs nothing after a function's first call.
MONITORING: Any = getattr(sys, "monitoring", None)
# The other numbers are for debuggers, profilers and the like.
TOOL = 4


class Entries:
    def __init__(self) -> None:
        self.codes: dict[int, CodeType] = {}
        self.active = self.monitors = False

    @property
    def traces(self) -> bool:
        """Whether a trace function is at work, under which a test takes several times as long."""
        return self.active and not self.monitors

    def note(self, frame: FrameType, *_: object) -> None:
        code = frame.f_code
        self.codes[id(code)] = code

    def note_once(self, code: CodeType, _offset: int, thrown: object = None) -> object:
        """It goes on between the tests that are followed, which may add a few functions and saves switching."""
        self.codes[id(code)] = code
        return MONITORING.DISABLE if thrown is None else None

    def start(self) -> bool:
        """Report whether every entry will be seen."""
        if MONITORING and MONITORING.get_tool(TOOL) is None:
            MONITORING.use_tool_id(TOOL, "cerebrum")
            events = MONITORING.events.PY_START, MONITORING.events.PY_RESUME, MONITORING.events.PY_THROW
            for event in events:
                MONITORING.register_callback(TOOL, event, self.note_once)
            MONITORING.set_events(TOOL, sum(events))
            self.monitors = True
        # A thread that is already there would go unseen.
        self.active = threading.active_count() == 1 and (self.monitors or sys.gettrace() is None)
        if self.traces:
            threading.settrace(self.note)
            sys.settrace(self.note)
        return self.active

    def stop(self, counter: Callable[..., Any]) -> bool:
        """Report whether every entry was seen. counter is the trace function that may have taken over, and passes calls on."""
        whole = not self.traces or sys.gettrace() in (self.note, counter)
        if self.traces:
            threading.settrace(None)
            sys.settrace(None)
        self.active = False
        return whole
