"""Finds the functions and statements of C and C++ text, with no help from mpi-lint."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

NOT_CODE = re.compile(
    r"""//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|^[ \t]*#(?:\\\n|[^\n])*""",
    re.S | re.M,
)
HEADING = re.compile(r"(~?\w+)\s*\((?:[^()]|\([^()]*\))*\)\s*(?:const\s*)?(?:override\s*)?$")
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


def functions_in(file: Path) -> Iterator[Function]:
    text = read(file)
    code = NOT_CODE.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), text)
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


def functions_under(folder: Path) -> list[Function]:
    files = sorted(file for file in folder.rglob("*") if file.suffix in SUFFIXES and file.is_file())
    return [function for file in files for function in functions_in(file)]
