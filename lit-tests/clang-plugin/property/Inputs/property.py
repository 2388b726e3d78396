"""Compares what generated programs do on three ranks with what `mpi-lint check` says of them."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

from generator import Generator

SLIP_RATE = 0.04


def warned_of(folder: Path, checks: str, includes: list[str]) -> set[int]:
    check = ["mpi-lint", "check", "--checks", checks, "programs.c", "--", *includes]
    said = subprocess.run(
        check, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ).stdout
    return {int(number) for number in re.findall(r"p(\d+)\.h:\d+:\d+: warning", said)}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--count", type=int, default=200, help="programs of each kind")
    parser.add_argument("--missed", type=int, action="append", default=[],
                        help="a program that is expected to be only a maybe-divergent")
    parser.add_argument("folder", type=Path)
    parser.add_argument("mpicc")
    parser.add_argument("includes", nargs=argparse.REMAINDER)
    args = parser.parse_args()

    uniform = set(range(args.count))
    numbers = range(2 * args.count)
    args.folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        generator = Generator(f"p{number}", args.seed + number, 0 if number in uniform else SLIP_RATE)
        (args.folder / f"p{number}.h").write_text(generator.program())
    includes = "".join(f'#include "p{number}.h"\n' for number in numbers)
    entries = "".join(f"p{number}, " for number in numbers)
    (args.folder / "programs.c").write_text(f"#include <mpi.h>\n{includes}")
    (args.folder / "table.c").write_text(
        f'#include "programs.c"\nvoid (*const programs[])(void) = {{{entries}0}};\n'
    )

    simulator = Path(__file__).resolve().with_name("Simulator.c")
    subprocess.run([args.mpicc, "-pthread", "table.c", simulator], cwd=args.folder, check=True)
    ran = subprocess.check_output(["./a.out"], cwd=args.folder, timeout=120)
    diverged = {int(number) for number in ran.split()}
    warned = warned_of(args.folder, "default", args.includes)
    suspected = warned_of(args.folder, "all", args.includes)

    print(f"{len(diverged)} programs diverged, {len(uniform)} are uniform by construction")
    faults = {
        "uniform but diverged": uniform & diverged,
        "diverged without a warning from any check": diverged - suspected,
        "default misses that are new, or gone": (diverged - warned) ^ set(args.missed),
        "uniform but warned of": uniform & warned,
    }
    for fault, programs in faults.items():
        print(f"{fault}: {sorted(programs)}")
    return int(any(faults.values()) or len(diverged) < args.count // 10)


if __name__ == "__main__":
    sys.exit(main())
