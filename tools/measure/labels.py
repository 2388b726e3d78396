"""Compares findings with a file of labels."""

import csv
from dataclasses import dataclass
from pathlib import Path

from findings import Finding

VERDICTS = ("true", "false", "unsure")


@dataclass(frozen=True)
class Label:
    repository: str
    commit: str
    place: str
    verdict: str
    reason: str


def read(file: Path, repository: str, commit: str) -> list[Label]:
    with file.open(newline="") as lines:
        rows = [Label(**row) for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)]
    for number, label in enumerate(rows, 2):
        if label.verdict not in VERDICTS:
            raise SystemExit(f"{file}:{number}: a verdict is one of {', '.join(VERDICTS)}")
    return [row for row in rows if row.repository == repository and row.commit.startswith(commit)]


def share(part: int, whole: int) -> str:
    return f"{part} of {whole}" + (f" ({100 * part // whole}%)" if whole else "")


def report(findings: list[Finding], labels: list[Label], before: list[Finding] | None) -> list[str]:
    def verdict_of(finding: Finding) -> str:
        return next((label.verdict for label in labels if finding.names(label.place)), "unlabelled")

    verdicts = [verdict_of(finding) for finding in findings]
    faults = [label for label in labels if label.verdict == "true"]
    missed = [label for label in faults if not any(found.names(label.place) for found in findings)]
    counts = ", ".join(f"{verdicts.count(verdict)} {verdict}" for verdict in (*VERDICTS, "unlabelled"))
    lines = [
        f"findings: {len(findings)} ({counts})",
        f"precision: {share(verdicts.count('true'), len(findings))}",
        f"recall: {share(len(faults) - len(missed), len(faults))}",
    ]
    lines += [f"unlabelled {found.place}: {found.message}" for found in findings
              if verdict_of(found) == "unlabelled"]
    lines += [f"missed {label.place}: {label.reason}" for label in missed]
    if before is not None:
        for word, some, others in (("new", findings, before), ("gone", before, findings)):
            places = {other.place for other in others}
            lines += [f"{word} {found.place} ({verdict_of(found)})" for found in some
                      if found.place not in places]
    return lines
