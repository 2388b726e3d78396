"""Plants faults in a copy of some sources, at calls that are collective by the MPI standard or by
the code's own comments."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import source
from source import Function, Statement

MPI_COLLECTIVE = re.compile(
    r"MPI_(Barrier|Bcast|(Gather|Scatter|Allgather|Alltoall)v?|Reduce(_scatter)?|Allreduce|Scan|Exscan"
    r"|Comm_(dup|split|create))"
)
DOCUMENTED = re.compile(r"^[\s*]*Collective\b", re.M)
# A call, or a call inside one checking macro. It declares nothing, so braces can go around it.
CALL = re.compile(r"(?:\w+\(\s*(?=\w+\())?(?:\w+(?:\(\))?(?:\.|->|::))*(\w+)\s*\(.*\)\s*;", re.S)
CONDITIONAL = re.compile(r"^(if|for|while|switch|else|do)\b|[{?]|&&|\|\|")
KEYWORDS = re.compile(r"(if|for|while|switch|return|else|do|assert)\b")

#: The forms that real faults take. `exit` is the function's own way to return with success.
FORMS = {
    "rank": {"root only": "if (({value}) == 0) {{ {call} }}",
             "others return": "if (({value}) != 0) {exit} {call}"},
    "local": {"unless empty": "if (({value}) > 0) {{ {call} }}",
              "empty returns": "if (({value}) == 0) {exit} {call}",
              "for each item": "{{ int item_; for (item_ = 0; item_ < (int)({value}); ++item_) {{ {call} }} }}"},
}


@dataclass(frozen=True)
class Plant:
    kind: str
    form: str
    file: Path
    line: int
    statement: Statement
    replacement: str


def callee_of(statement: Statement) -> str | None:
    call = None if KEYWORDS.match(statement.code) else CALL.fullmatch(statement.code)
    return call[1] if call else None


def certain_callees(function: Function) -> set[str]:
    return {name for statement in function.statements if not CONDITIONAL.search(statement.code)
            for name in re.findall(r"(\w+)\s*\(", statement.code)}


def collective_names(functions: list[Function]) -> set[str]:
    """Those whose every definition is documented as collective, or calls one outside any branch."""
    # Two definitions in one file are alternatives, of which the preprocessor keeps one.
    definitions: dict[str, dict[Path, list[Function]]] = defaultdict(lambda: defaultdict(list))
    for function in functions:
        definitions[function.name][function.file].append(function)
    callees = {id(function): certain_callees(function) for function in functions}
    names = {name for called in callees.values() for name in called if MPI_COLLECTIVE.fullmatch(name)}
    while found := {
        name for name, files in definitions.items()
        if name not in names
        and all(any(DOCUMENTED.search(body.preamble) or callees[id(body)] & names for body in bodies)
                for bodies in files.values())
    }:
        names |= found
    return names


def value_before(function: Function, site: Statement, patterns: list[str]) -> str | None:
    """`PATTERN=>VALUE` gives VALUE where the heading or an earlier simple statement matches."""
    earlier = [function.heading] + [
        statement.code for statement in function.statements
        if statement.end <= site.begin and not KEYWORDS.match(statement.code) and "{" not in statement.code
    ]
    for pattern, _, value in (text.rpartition("=>") for text in patterns):
        for code in reversed(earlier):
            if found := re.search(pattern, code):
                return found.expand(value)
    return None


def exit_of(function: Function) -> str | None:
    if re.search(r"\bvoid\s+[\w:<>, ]*" + function.name, function.heading):
        return "return;"
    last = function.statements[-1].code
    return last if re.fullmatch(r"(return\s*|\w*Return\()(0|[A-Z_]+)\)?;", last) else None


def choose(functions: list[Function], names: set[str], patterns: dict[str, list[str]],
           count: int, seed: int) -> list[Plant]:
    """At most `count` of each kind, and one in a function."""
    chance = random.Random(seed)
    plants: list[Plant] = []
    for function in chance.sample(functions, len(functions)):
        sites = [site for site in function.statements if callee_of(site) in names]
        options = [
            (kind, site, value) for kind in FORMS for site in sites
            if sum(plant.kind == kind for plant in plants) < count
            and (value := value_before(function, site, patterns[kind]))
        ]
        if not options:
            continue
        kind, site, value = chance.choice(options)
        leave = exit_of(function)
        form = chance.choice([name for name, text in FORMS[kind].items() if leave or "{exit}" not in text])
        text = source.read(function.file)
        replacement = FORMS[kind][form].format(value=value, exit=leave, call=text[site.begin : site.end])
        plants.append(Plant(kind, form, function.file, text.count("\n", 0, site.begin) + 1, site, replacement))
    return plants


@contextmanager
def planted(plants: list[Plant]) -> Iterator[None]:
    """Edits the files, keeping their line numbers, and puts them back."""
    originals = {plant.file: source.read(plant.file) for plant in plants}
    edited = dict(originals)
    for plant in sorted(plants, key=lambda plant: -plant.statement.begin):
        text = edited[plant.file]
        edited[plant.file] = text[: plant.statement.begin] + plant.replacement + text[plant.statement.end :]
    try:
        for file, text in edited.items():
            file.write_bytes(text.encode("latin-1"))
        yield
    finally:
        for file, text in originals.items():
            file.write_bytes(text.encode("latin-1"))
