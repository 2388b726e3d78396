"""Writes the same programs in several ways, and compares what `mpi-lint check` says of each."""

import argparse
import json
import random
import re
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

# Each step reads `in` and sets `out`. `$` stands for the program's number.
SOURCES = [
    "MPI_Comm_rank(MPI_COMM_WORLD, &out);",
    "int me; MPI_Comm_rank(MPI_COMM_WORLD, &me); out = in / 4 + (me < in % 4);",
    "MPI_Scatter(0, 1, MPI_INT, &out, 1, MPI_INT, 0, MPI_COMM_WORLD);",
    "out = in;",
]
CARRIERS = [
    "out = 2 * in + 1;",
    "state->slot$ = in; out = state->slot$;",
    "global$ = in; out = global$;",
    "out = 0; if (in > 3) out = 1;",
    "out = 0; for (int step = 0; step < in; ++step) out += 2;",
    "out = in; MPI_Bcast(&out, 1, MPI_INT, 0, MPI_COMM_WORLD);",
    "MPI_Allreduce(&in, &out, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);",
]
COLLECTIVES = [
    "MPI_Barrier(MPI_COMM_WORLD);",
    "if (state->mode$) MPI_Barrier(MPI_COMM_WORLD);",
    "MPI_Barrier(state->comm$);",
    "MPI_Barrier(MPI_COMM_SELF);",
]
GUARDS = ["if (in > 0) { CALL }", "if (in == 0) return; CALL", "for (int turn = 0; turn < in; ++turn) { CALL }"]
TELLING = ["nlocal", "myrank", "num_local_rows", "iam", "my_allreduce", "tree_bcast", "alloc_buffer",
           "create", "nowned", "global_count", "my_printf", "get_rank", "m_local", "proc"]
RENAMED = re.compile(r"\b(in|out|me|step|turn|state|value\d+|(slot|mode|comm|global|kept|helper)\d[\d_]*)\b")


@dataclass
class Program:
    number: int
    steps: list[str]
    guard: str
    collective: str
    #: Whether the value reaches the guard only through a field, from a function that nothing calls.
    is_library: bool

    def text(self, splits: Callable[[], bool]) -> str:
        helpers: list[str] = []

        def helper(result: str, body: str) -> str:
            name = f"helper$_{len(helpers)}"
            helpers.append(f"static {result} {name}(struct State$ *state, int in) {{ {body} }}")
            return name

        body = "int value0 = seed;"
        for at, step in enumerate(self.steps):
            if splits():
                body += f" int value{at + 1} = {helper('int', f'int out; {step} return out;')}(state, value{at});"
            else:
                body += f" int value{at + 1}; {{ int in = value{at}, out; {step} value{at + 1} = out; }}"
        call = self.collective
        while splits():
            call = f"{helper('void', call)}(state, 0);"
        guarded = self.guard.replace("CALL", call)
        if splits():
            guarded = f"{helper('void', guarded)}(state, in);"
        last = f"value{len(self.steps)}"
        if self.is_library:
            store = "state->kept$ = in;"
            if splits():
                store = f"{helper('void', store)}(state, in);"
            entries = (f"void set$(struct State$ *state, int seed) {{ {body} int in = {last}; {store} }}\n"
                       f"void use$(struct State$ *state) {{ int in = state->kept$; {guarded} }}")
        else:
            entries = f"void run$(struct State$ *state, int seed) {{ {body} int in = {last}; {guarded} }}"
        head = "#include <mpi.h>\nstruct State$ { int slot$, mode$, kept$; MPI_Comm comm$; };\nint global$;"
        return "\n".join([head, *helpers, entries, ""]).replace("$", str(self.number))


def unrelated_code() -> str:
    lines = ["#include <mpi.h>", "void logError(const char *);", "int lastError;",
             "struct Other { int kept0, nlocal; };",
             "void share(struct Other *o) { MPI_Bcast(&o->kept0, 1, MPI_INT, 0, MPI_COMM_WORLD); }"]
    lines += [f"int pad{i}(int x) {{ return x + {i}; }}" for i in range(1000)]
    lines += [f'int parse{i}(int x) {{ if (x > {i}) {{ logError("bad"); return 1; }} return 0; }}' for i in range(40)]
    lines += [f"int pass{i}(int x) {{ int e = parse{i}(x); if (e) return e; return lastError; }}" for i in range(40)]
    return "\n".join([*lines, ""])


def renamed(text: str, number: int, chance: random.Random) -> str:
    words = chance.sample(TELLING, len(TELLING))
    names: dict[str, str] = {}

    def rename(found: re.Match[str]) -> str:
        # Only a name with a number can be seen from another file.
        if found[0] not in names:
            word = words[len(names) % len(words)]
            is_own = len(names) < len(words) and not found[0].startswith("global")
            names[found[0]] = word if is_own else f"p{number}_{len(names)}_{word}"
        return names[found[0]]

    return RENAMED.sub(rename, text)


def findings(folder: Path, texts: list[str], includes: list[str]) -> set[tuple[int, str]]:
    """By program. Each text is in a header, and a few files include them."""
    folder.mkdir(parents=True)
    for at, text in enumerate(texts):
        (folder / f"text{at}.h").write_text(text)
    for part in range(3):
        (folder / f"part{part}.c").write_text("".join(
            f'#include "text{at}.h"\n' for at in range(part, len(texts), 3)))
    command = ["mpi-lint", "check", "--format", "json", "part0.c", "part1.c", "part2.c", "--", *includes]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert done.returncode in (0, 1), done.stderr
    found = set()
    for finding in json.loads(done.stdout)["findings"]:
        text = (folder / Path(finding["place"]["file"]).name).read_text()
        owner = re.search(r"struct State(\d+)", text)
        found.add((int(owner[1]) if owner else -1, finding["check"]))
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=300)
    parser.add_argument("folder", type=Path)
    parser.add_argument("includes", nargs=argparse.REMAINDER)
    args = parser.parse_args()
    chance = random.Random(args.seed)
    programs = [
        Program(number, [chance.choice(SOURCES), *chance.choices(CARRIERS, k=chance.randrange(3))],
                chance.choice(GUARDS), chance.choice(COLLECTIVES), chance.random() < 0.4)
        for number in range(args.count)
    ]
    flat = [program.text(lambda: False) for program in programs]
    variants = {
        "unrelated code": [*flat, unrelated_code()],
        "order": chance.sample(flat, len(flat)),
        "names": [renamed(text, number, chance) for number, text in enumerate(flat)],
        "helpers": [program.text(lambda: chance.random() < 0.6) for program in programs],
    }
    expected = findings(args.folder / "flat", flat, args.includes)
    print(f"{len(expected)} of {args.count} programs have a finding")
    changed = False
    for name, texts in variants.items():
        difference = expected ^ findings(args.folder / name.replace(" ", "-"), texts, args.includes)
        print(f"changed by {name}: {sorted(difference)}")
        changed |= bool(difference)
    return int(changed or not args.count // 5 < len(expected) < args.count * 4 // 5)


if __name__ == "__main__":
    sys.exit(main())
