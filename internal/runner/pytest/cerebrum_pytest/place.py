"""Compiles a mutant, and puts it in the place of code that has been imported."""

from __future__ import annotations
import __future__

import ast
import base64
import gc
import sys
import tokenize
import warnings
from collections.abc import Iterator
from functools import lru_cache
from importlib.machinery import SourceFileLoader
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_GENERATOR
from types import CodeType, CoroutineType, FunctionType, GeneratorType
from typing import Any

from .forks import Message
from .paths import loaded_modules, real

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
SUSPENDS = CO_GENERATOR | CO_COROUTINE | CO_ASYNC_GENERATOR
Key = tuple[int, str]


class NeedsImport(Exception):
    """Only importing the file afresh gives this mutant its true effect."""


def first_line(node: Any) -> int:
    return int(min([node.lineno, *(decorator.lineno for decorator in getattr(node, "decorator_list", []))]))


def inner_statements(node: ast.AST) -> Iterator[ast.stmt]:
    """Yield the statements directly below a node, those of its clauses too."""
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.stmt):
            yield child
        elif not isinstance(child, ast.expr):
            yield from inner_statements(child)


def has_code(node: ast.stmt) -> bool:
    """Report whether every version of Python traces a statement when it runs."""
    if isinstance(node, ast.Expr):
        return not isinstance(node.value, ast.Constant)
    if isinstance(node, ast.AnnAssign):
        return node.value is not None
    if isinstance(node, (ast.Pass, ast.Break, ast.Continue)):
        return sys.version_info >= (3, 10)
    if isinstance(node, (ast.If, ast.While, ast.Assert)) and isinstance(node.test, ast.Constant):
        return False
    return not isinstance(node, (ast.Global, ast.Nonlocal))


def codes(code: CodeType) -> dict[Key, CodeType]:
    found = {(code.co_firstlineno, code.co_name): code}
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            found.update(codes(constant))
    return found


def meaning(code: CodeType) -> object:
    """Give all of some code but its places in the source."""
    constants = [meaning(one) if isinstance(one, CodeType) else ascii(one) if type(one) is not int else hex(one) for one in code.co_consts]
    names = code.co_name, code.co_names, code.co_varnames, code.co_cellvars, code.co_freevars
    return code.co_code, constants, names, code.co_flags, code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount, getattr(code, "co_exceptiontable", b"")


class Source:
    def __init__(self, path: str) -> None:
        self.path = path
        with open(path, "rb") as file:
            self.text = file.read()
        self.lines = self.text.splitlines(keepends=True)
        self.encoding = tokenize.detect_encoding(iter(self.lines).__next__)[0]
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            self.tree = ast.parse(self.text)
        self.flags = 0
        for node in self.tree.body:
            if isinstance(node, ast.ImportFrom) and node.module == "__future__":
                for feature in node.names:
                    self.flags |= getattr(__future__, feature.name).compiler_flag
        self.originals: dict[int, dict[Key, CodeType]] = {}

    def position(self, offset: int) -> tuple[int, int]:
        before = (self.text[:offset] + b".").splitlines()
        return len(before), len(before[-1][:-1].decode(self.encoding, "replace").encode())

    def around(self, start: int, end: int) -> list[Any]:
        """List the statements that hold all of a range, outermost first."""
        low, high = self.position(start), self.position(end)
        chain: list[Any] = [self.tree]
        while True:
            for node in inner_statements(chain[-1]):
                begins = (first_line(node), node.col_offset)
                if begins <= low and high <= (node.end_lineno or 0, node.end_col_offset or 0):
                    chain.append(node)
                    break
            else:
                return chain[1:]

    def parse(self, function: Any, text: bytes) -> Any:
        """Parse one function out of a version of the file that differs only there, on its own lines."""
        first = first_line(function)
        start, rest = sum(map(len, self.lines[: first - 1])), sum(map(len, self.lines[function.end_lineno :]))
        head = "\n" * (first - 2) + "if 1:\n" if function.col_offset else "\n" * (first - 1)
        body: Any = ast.parse(head + text[start : len(text) - rest].decode(self.encoding)).body
        if len(body) == 1 and function.col_offset and not body[0].orelse:
            body = body[0].body
        if len(body) != 1 or not isinstance(body[0], FUNCTIONS):
            raise NeedsImport
        return body[0]

    def compile(self, function: Any, outer: list[Any]) -> dict[Key, CodeType]:
        """Compile a function inside its classes, on which private names and super() depend."""
        for node in reversed(outer):
            if isinstance(node, ast.ClassDef):
                shell: Any = ast.parse(f"class {node.name}: pass").body[0]
                shell.body, function = [function], shell
        return codes(compile(ast.Module([function], []), self.path, "exec", self.flags, dont_inherit=True))


@lru_cache(maxsize=64)
def read(path: str) -> Source:
    return Source(path)


def in_body(function: Any, position: tuple[int, int]) -> bool:
    """Report whether a position lies in a function's statements, after its docstring."""
    body = function.body[ast.get_docstring(function, clean=False) is not None :]
    return bool(body) and position >= (first_line(body[0]), body[0].col_offset)


class Placer:
    def __init__(self, sources: dict[str, str], frozen: Placer | None = None) -> None:
        """frozen knows the objects that the garbage collector no longer lists."""
        self.live: dict[tuple[str, Key], list[FunctionType]] = {place: list(found) for place, found in frozen.live.items()} if frozen else {}
        # A generator that exists already keeps the code that it was made with.
        self.suspended: set[tuple[str, Key]] = set(frozen.suspended if frozen else ())
        for found in gc.get_objects() if sources else []:
            attribute = {FunctionType: "__code__", GeneratorType: "gi_code", CoroutineType: "cr_code"}.get(type(found))
            code = getattr(found, attribute) if attribute else None
            if code and real(code.co_filename) in sources:
                place = real(code.co_filename), (code.co_firstlineno, code.co_name)
                if type(found) is FunctionType:
                    self.live.setdefault(place, []).append(found)
                else:
                    self.suspended.add(place)
        # An import hook may have compiled something other than the source.
        self.loaders = {file: type(module.__loader__) for module, file in loaded_modules().items() if file in sources}
        self.swaps: list[tuple[FunctionType, CodeType]] = []

    def place(self, request: Message) -> Message:
        """Prepare a mutant for swap(). The reply gives the lines that must run for it to matter."""
        source, start, end = read(real(request["file"])), request["start"], request["end"]
        replacement = base64.b64decode(request["replacement"])
        text = source.text[:start] + replacement + source.text[end:]
        chain = source.around(start, end)
        functions = [node for node in chain if isinstance(node, FUNCTIONS)]
        reply: Message = {}
        if functions:
            reply["function"] = [functions[-1].body[0].lineno, functions[-1].end_lineno]
        self.swaps = []
        try:
            with warnings.catch_warnings():
                # The tests may turn a compiler's warning into an error.
                warnings.simplefilter("error")
                bodies = [node for node in functions if in_body(node, source.position(start))]
                before, after = self.prepare(source, chain, bodies, text)
        except (NeedsImport, SyntaxError, ValueError, Warning):
            return {**reply, "fresh": True, "invalid": syntax_error(text, source.path)}
        reply["lines"] = [bodies[-1].body[0].lineno, bodies[-1].end_lineno]
        reply["same"] = meaning(before) == meaning(after) and text.count(b"\n") == source.text.count(b"\n")
        same_names = {*before.co_varnames, *before.co_cellvars} == {*after.co_varnames, *after.co_cellvars}
        if same_names and len(replacement.splitlines()) <= 1 and not replacement.endswith((b"\n", b"\r")):
            inside = chain[chain.index(bodies[-1]) + 1 :]
            for statement in filter(has_code, inside):
                reply["lines"] = [first_line(statement), statement.end_lineno]
        return reply

    def prepare(self, source: Source, chain: list[Any], functions: list[Any], text: bytes) -> tuple[CodeType, CodeType]:
        """Compile the outermost function around a mutant. Return the innermost's code without it and with it."""
        if not functions:
            raise NeedsImport
        outer, top, inner = chain[: chain.index(functions[0])], functions[0], functions[-1]
        keys = [(first_line(node), node.name) for node in functions]
        if top.lineno not in source.originals:
            source.originals[top.lineno] = source.compile(source.parse(top, source.text), outer)
        old, tree = source.originals[top.lineno], source.parse(top, text)
        same = (n for n in ast.walk(tree) if isinstance(n, FUNCTIONS) and (first_line(n), n.name) == keys[-1])
        edited = next(same, None)
        last = inner.end_lineno + len(text.splitlines()) - len(source.lines)
        if not edited or edited.end_lineno != last or keys[-1] not in old:
            raise NeedsImport
        new = source.compile(tree, outer)
        if keys[-1] in new and (lost := set(old[keys[-1]].co_freevars) - set(new[keys[-1]].co_freevars)):
            # A function's closure is fixed, so dead code keeps the names that the mutant has dropped.
            edited.body.append(ast.parse("\n" * (last - 1) + "if 0: " + ", ".join(lost)).body[0])
            new = source.compile(tree, outer)
        if any(key not in new or key not in old or (new[key].co_flags ^ old[key].co_flags) & SUSPENDS for key in keys):
            raise NeedsImport
        if source.path in self.loaders or any((source.path, key) in self.live for key in keys):
            self.pair(source.path, keys, new)
        return old[keys[-1]], new[keys[-1]]

    def pair(self, path: str, keys: list[Key], new: dict[Key, CodeType]) -> None:
        loader = self.loaders.get(path, SourceFileLoader)
        if loader is not SourceFileLoader and not loader.__module__.startswith("_pytest") or (path, keys[0]) not in self.live:
            raise NeedsImport
        for key in keys:
            for function in self.live.get((path, key), []):
                if function.__code__.co_freevars != new[key].co_freevars or (path, key) in self.suspended:
                    raise NeedsImport
                # A decorator such as types.coroutine may have changed the flags.
                self.swaps.append((function, new[key].replace(co_flags=function.__code__.co_flags)))

    def swap(self) -> None:
        for function, code in self.swaps:
            function.__code__ = code


def syntax_error(text: bytes, path: str) -> str:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(text, path, "exec", dont_inherit=True)
    except (SyntaxError, ValueError) as error:
        return f"{type(error).__name__}: {error}"
    return ""
