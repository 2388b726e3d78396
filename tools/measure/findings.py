"""Runs `mpi-lint check`, and reads its findings."""

import json
import subprocess
from dataclasses import dataclass
from pathlib import Path
from typing import Any

DIVERGENCE_CHECKS = ("divergent-collective", "divergent-argument")


@dataclass(frozen=True)
class Finding:
    """Places are `file:line`, relative to the root of the sources."""

    place: str
    message: str
    branches: frozenset[str]

    def names(self, place: str) -> bool:
        return place == self.place or place in self.branches


def place_text(place: dict[str, Any]) -> str:
    return f"{place['file']}:{place['line']}"


def parse(document: str) -> list[Finding]:
    return [
        Finding(
            place_text(finding["place"]),
            finding["message"],
            frozenset(place_text(note["place"]) for note in finding["notes"]
                      if note["message"].startswith("ranks may")),
        )
        for finding in json.loads(document)["findings"]
        if finding["check"] in DIVERGENCE_CHECKS
    ]


def unchecked_files(document: str) -> set[str]:
    return {failure["place"]["file"] for failure in json.loads(document)["failures"]}


def check(checker: str, build: Path, root: Path) -> str:
    """The JSON document. Files that do not parse are named on stderr, and the rest still count."""
    command = [checker, "check", "-p", str(build), "--root", str(root), "--format", "json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    if not done.stdout:
        raise SystemExit(f"measure: '{checker}' gave no result (status {done.returncode})")
    return done.stdout
