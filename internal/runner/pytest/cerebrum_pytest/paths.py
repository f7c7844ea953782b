"""One name for each file, however it was found."""

from __future__ import annotations

import os
import sys
from functools import cache
from types import ModuleType


@cache
def real(path: str) -> str:
    """Code keeps the path that it was loaded by, which may be relative or lead through `..` or a link."""
    return os.path.realpath(path)


def loaded_modules() -> dict[ModuleType, str]:
    """Give the file of each module that has one. This wakes no lazy module."""
    files = {module: vars(module).get("__file__") for module in list(sys.modules.values()) if type(module) is ModuleType}
    return {module: real(file) for module, file in files.items() if isinstance(file, str)}
