"""Finds the functions and statements of C and C++ text, with no help from mpi-lint."""

import re
import shlex
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|^[ \t]*#(?:\\\n|[^\n])*""",
    re.S | re.M,
)
HEADING = re.compile(r"(~?\w+)\s*\((?:[^()]|\([^()]*\))*\)\s*(?:const\s*)?(?:override\s*)?$")
CONDITIONAL_DIRECTIVE = re.compile(r"^[ \t]*#[ \t]*(?:if|el|endif)", re.M)
LINE_MARKER = re.compile(r'^# (\d+) "(.*)".*\n', re.M)
SUFFIXES = (".c", ".C", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx")


@dataclass(frozen=True)
class Statement:
    """A statement at the outermost level of its function. Offsets are in the file's text."""

    begin: int
    end: int
    code: str


@dataclass(frozen=True)
class Function:
    file: Path
    name: str
    #: The declaration, and the text since the one before it, with its comments.
    heading: str
    preamble: str
    statements: tuple[Statement, ...]


def read(file: Path) -> str:
    return file.read_bytes().decode("latin-1")


def outer_statements(code: str, begin: int) -> tuple[list[Statement], int]:
    """Of the body that opens at `begin`, and where that ends."""
    statements: list[Statement] = []
    braces = parentheses = 0
    start = begin + 1
    for mark in re.compile(r"[{}();]").finditer(code, begin):
        braces += {"{": 1, "}": -1}.get(mark[0], 0)
        parentheses += {"(": 1, ")": -1}.get(mark[0], 0)
        if braces == 0:
            return statements, mark.end()
        if braces == 1 and parentheses == 0 and mark[0] in ";}":
            text = code[start : mark.end()].lstrip()
            statements.append(Statement(mark.end() - len(text), mark.end(), text))
            start = mark.end()
    return [], len(code)


def blank(text: str) -> str:
    return re.sub(r"[^\n]", " ", text)


def without_dropped_lines(code: str, text: str, file: Path, entry: dict[str, Any]) -> str:
    """Blanks the parts of `code` between two conditional directives that the compiler skips."""
    marks = [0, *(found.start() for found in CONDITIONAL_DIRECTIVE.finditer(text)), len(text)]
    if len(marks) == 2:
        return code
    kept = kept_lines(file, entry)
    parts = []
    line = 1
    for begin, end in zip(marks, marks[1:]):
        first, line = line, line + text.count("\n", begin, end)
        is_kept = not kept.isdisjoint(range(first, line + 1))
        parts.append(code[begin:end] if is_kept else blank(code[begin:end]))
    return "".join(parts)


def kept_lines(file: Path, entry: dict[str, Any]) -> set[int]:
    """The lines of `file` that leave any text when the command of its entry preprocesses it."""
    words = entry.get("arguments") or shlex.split(entry["command"])
    command = [word for before, word in zip(["", *words], words) if "-o" not in (before, word)]
    output = subprocess.run([*command, "-E"], cwd=entry["directory"], capture_output=True, check=False).stdout
    kept: set[int] = set()
    pieces = LINE_MARKER.split(output.decode("latin-1"))
    own = {name for name in set(pieces[2::3]) if (Path(entry["directory"]) / name).resolve() == file}
    for first, name, body in zip(pieces[1::3], pieces[2::3], pieces[3::3]):
        if name in own:
            kept.update(number for number, line in enumerate(body.split("\n"), int(first)) if line.strip())
    return kept


def functions_in(file: Path, entry: dict[str, Any] | None = None) -> Iterator[Function]:
    """With the file's entry in a compilation database, only what is compiled."""
    text = read(file)
    code = NOT_CODE.sub(lambda found: blank(found[0]), text)
    if entry:
        code = without_dropped_lines(code, text, file, entry)
    start = 0
    while mark := re.compile(r"[{};]").search(code, start):
        heading = code[start : mark.start()]
        named = HEADING.search(heading[-1000:]) if mark[0] == "{" else None
        if not named:
            start = mark.end()
            continue
        statements, end = outer_statements(code, mark.start())
        yield Function(file, named[1], heading, text[start : mark.start()], tuple(statements))
        start = end


def functions_under(folder: Path, compiled: dict[Path, dict[str, Any]]) -> list[Function]:
    files = sorted(file for file in folder.rglob("*") if file.suffix in SUFFIXES and file.is_file())
    return [function for file in files for function in functions_in(file, compiled.get(file))]
