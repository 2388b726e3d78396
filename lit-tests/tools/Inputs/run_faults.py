"""run_faults.py MPI MPICC MPICXX LAUNCHER all|own: runs each program of faults/ in a folder of its name.

It fails if a report names a branch other than the line marked CAUSE, or does not name that one first.
With `own`, it runs only the programs that need this MPI.
"""

import os
import re
import shlex
import subprocess
import sys
from pathlib import Path

# The record does not hold what would show their branches first.
KNOWN_MISSES = {
    "boost-reduce-length-from-empty-list",
    "empty-primary-skips-gather-send",
    "output-thread-broadcasts-on-io-rank",
    "per-block-callback-reduces",
}
# On a busy machine their faults may not come about.
RACES = {
    "output-dir-exists-skips-barrier",
    "output-thread-broadcasts-on-io-rank",
    "send-buffer-reused-after-one-test",
    "two-threads-reduce-on-one-communicator",
    "wall-clock-triggers-checkpoint",
}
# No deadlock can be proven, so only the timeout ends them.
HANGS = {"blocking-reductions-starve-task-pool", "test-each-request"}
BRANCH = re.compile(r"^    (either |or )?branch (\S+:\d+)", re.MULTILINE)


def run(case: Path, mpi: str, mpicc: str, mpicxx: str, launcher: str, which: str) -> None:
    files = sorted(case.iterdir()) if case.is_dir() else [case]
    lines = [(f, n, line) for f in files for n, line in enumerate(f.read_text().splitlines(), 1)]
    labels = dict(re.findall(r"(?m)^// (\w+): (.+)", "\n".join(line for _, _, line in lines)))
    if labels.get("mpi", mpi if which == "all" else "") != mpi:
        return
    if "boost" in labels.get("libs", "") and not Path("/usr/include/boost/mpi.hpp").exists():
        return
    print(case.stem, flush=True)
    folder = Path(case.stem)
    folder.mkdir()
    sources = [str(f) for f in files if f.suffix != ".h"]
    wrapper = shlex.split(mpicxx if sources[0].endswith(".cpp") else mpicc)
    flags = ["-O2", "-w", "-pthread", "-lm", *labels.get("libs", "").split(), "-o", "app"]
    subprocess.check_call(["mpi-lint", "compile", *wrapper, *sources, *flags], cwd=folder)
    options = "timeout=3:on_timeout=abort" if case.stem in HANGS else labels.get("options", "")
    with (folder / "log").open("w") as log:
        job = [*shlex.split(launcher), "-n", labels["ranks"], "./app"]
        environment = {**os.environ, "MPILINT_OPTIONS": options}
        subprocess.call(job, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log)

    text = (folder / "log").read_text(errors="replace")
    assert "mpi-lint: " in text or case.stem in RACES, text
    cause = [f"{f.name}:{n}" for f, n, line in lines if "// CAUSE" in line]
    named = BRANCH.findall(text)
    assert all(place in cause for lead, place in named if not lead), text
    assert not named or any(place in cause for _, place in named), text
    if "mpi-lint: " in text and case.stem not in KNOWN_MISSES:
        assert [place for _, place in named[:1]] == cause, text


if __name__ == "__main__":
    for entry in sorted((Path(__file__).parent / "faults").glob("[!.]*")):
        run(entry, *sys.argv[1:])
