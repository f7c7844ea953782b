"""Tells, on Linux, that a process waits for something which nothing can bring about."""

from __future__ import annotations

import os
import signal
from pathlib import Path

FUTEX = {"x86_64": 202, "aarch64": 98}.get(os.uname().machine)
PRIVATE = 128


def standstill(pid: int) -> list[str]:
    """Describe a process whose threads all wait without end for each other's locks, or else return [].

    Threads are looked at one after another, so only two equal answers show a deadlock.
    """
    found = []
    try:
        for task in Path(f"/proc/{pid}/task").iterdir():
            number, _address, operation, _value, timeout, *_ = (task / "syscall").read_text().split()
            if int(number) != FUTEX or not int(operation, 16) & PRIVATE or int(timeout, 16):
                return []
            status = dict(line.split(":", 1) for line in (task / "status").read_text().splitlines())
            # A timer or a child may yet end the wait with a signal.
            if int(status["SigCgt"], 16) >> (signal.SIGALRM - 1) & 1 or (task / "children").read_text():
                return []
            found.append(task.name + status["voluntary_ctxt_switches"])
    except (OSError, ValueError, KeyError):
        return []
    return found
