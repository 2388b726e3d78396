"""Writes four programs, each with one fault, that are huge in one way."""

import sys
from pathlib import Path

BRANCHES = 100_000
FUNCTIONS = 10_000
RANK = "int rank; MPI_Comm_rank(MPI_COMM_WORLD, &rank);"
BARRIER = "MPI_Barrier(MPI_COMM_WORLD);"
LAST = FUNCTIONS - 1

programs = {
    "branches": [
        f"int f(int x) {{ {RANK} int y = 0;",
        *(f"if (x == {i}) y += {i % 7};" for i in range(BRANCHES)),
        f"if (rank) {BARRIER} return y; }}",
    ],
    "returns": [
        f"void f(void) {{ {RANK}",
        *(f"if (rank == {i}) return;" for i in range(BRANCHES)),
        f"{BARRIER} }}",
    ],
    "chain": [
        f"void f0(int x) {{ if (x) {BARRIER} }}",
        *(f"void f{i}(int x) {{ f{i - 1}(x); }}" for i in range(1, FUNCTIONS)),
        f"int main(void) {{ {RANK} f{LAST}(rank); }}",
    ],
    "cycle": [
        *(f"void f{i}(int);" for i in range(FUNCTIONS)),
        f"void f0(int x) {{ {BARRIER} if (x > 3) f{LAST}(x - 1); }}",
        *(
            f"void f{i}(int x) {{ f{i - 1}(x); if (x > 9) f{i * 7919 % FUNCTIONS}(x - 1); }}"
            for i in range(1, FUNCTIONS)
        ),
        f"int main(void) {{ {RANK} if (rank) f{FUNCTIONS // 2}(3); }}",
    ],
}

folder = Path(sys.argv[1])
folder.mkdir(parents=True)
for name, lines in programs.items():
    (folder / f"{name}.c").write_text("\n".join(["#include <mpi.h>", *lines, ""]))
