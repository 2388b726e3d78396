#!/usr/bin/env python3
"""Measures `mpi-lint check` on a code: against labels, or on faults that it plants there."""

import argparse
import json
from collections import Counter
from pathlib import Path

import findings
import labels
import plant
import source


def score(options: argparse.Namespace) -> None:
    known = labels.read(options.labels, options.repository, options.commit)
    before = findings.parse(options.before.read_text()) if options.before else None
    document = findings.check(options.checker[0], options.build, options.root)
    if options.save:
        options.save.write_text(document)
    print("\n".join(labels.report(findings.parse(document), known, before)))


def plant_faults(options: argparse.Namespace) -> None:
    root = options.root.resolve()
    database = json.loads((options.build / "compile_commands.json").read_text())
    compiled = {(Path(entry["directory"]) / entry["file"]).resolve(): entry for entry in database}
    functions = source.functions_under(root, compiled)
    names = plant.collective_names(
        functions + [found for folder in options.library for found in source.functions_under(folder, {})])
    plants = plant.choose([function for function in functions if function.file in compiled], names,
                          {"rank": options.rank, "local": options.local}, options.count, options.seed)
    with plant.planted(plants):
        documents = {checker: findings.check(checker, options.build, root) for checker in options.checker}
    broken = set().union(*map(findings.unchecked_files, documents.values()))
    valid = [fault for fault in plants if str(fault.file.relative_to(root)) not in broken]
    print(f"{len(plants) - len(valid)} of {len(plants)} are left out, in files that do not compile")
    for checker, document in documents.items():
        found = findings.parse(document)
        tally: Counter[tuple[str, bool]] = Counter()
        for fault in valid:
            place = f"{fault.file.relative_to(root)}:{fault.line}"
            is_found = any(finding.names(place) for finding in found)
            tally[fault.kind, is_found] += 1
            if not is_found:
                print(f"missed {place}: {fault.kind}, {fault.form}")
        for kind in plant.FORMS:
            print(f"{checker}: {kind}: {labels.share(tally[kind, True], tally[kind, True] + tally[kind, False])}")


def main() -> None:
    common = argparse.ArgumentParser(add_help=False)
    common.add_argument("-p", dest="build", type=Path, required=True, help="holds compile_commands.json")
    common.add_argument("--root", type=Path, required=True, help="the folder of the sources")
    common.add_argument("--checker", action="append", help="default: mpi-lint; 'plant' takes several")
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)

    scoring = commands.add_parser("score", parents=[common], help="precision, recall and what changed")
    scoring.add_argument("--repository", required=True, help="as in the file of labels")
    scoring.add_argument("--commit", default="", help="use only the labels of this commit")
    scoring.add_argument("--labels", type=Path, default=Path(__file__).with_name("labels.tsv"))
    scoring.add_argument("--before", type=Path, help="the JSON of an earlier run")
    scoring.add_argument("--save", type=Path, help="where to keep the JSON of this run")
    scoring.set_defaults(perform=score)

    planting = commands.add_parser("plant", parents=[common], help="edits the sources while it runs")
    for kind, what in (("rank", "the rank"), ("local", "a local size")):
        planting.add_argument(f"--{kind}", action="append", default=[], metavar="PATTERN=>VALUE",
                              help=f"after a statement that matches PATTERN, VALUE is {what}")
    planting.add_argument("--library", action="append", default=[], type=Path,
                          help="more sources that tell which functions are collective")
    planting.add_argument("--count", type=int, default=20, help="faults of each kind")
    planting.add_argument("--seed", type=int, default=1)
    planting.set_defaults(perform=plant_faults)

    options = parser.parse_args()
    options.checker = options.checker or ["mpi-lint"]
    options.perform(options)


if __name__ == "__main__":
    main()
