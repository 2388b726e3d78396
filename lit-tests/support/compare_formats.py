"""compare_formats.py FOLDER...: fails unless text, JSON, SARIF and HTML make the same claims.

Each FOLDER is given to `mpi-lint report`. All pages are opened in one browser, in a wide and a narrow
window, and what the wide one shows is left in FOLDER/page.json for further checks.
"""

import html
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

SUPPORT = Path(__file__).parent
WIDTHS = (1280, 360)
PARTIES_AT_FIRST = 8
PARTED = re.compile(r"parted (?:earlier, )?at (?:this collective, )?(#\d+)")
DISAGREE = re.compile(r"ranks disagree at collective (#\d+)")


def report(folder: Path, *options: str) -> str:
    command = ["mpi-lint", "report", str(folder), *options]
    result = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
    assert result.returncode == 1, f"{command} ended with {result.returncode}"
    return result.stdout


def look_at(pages: list[str]) -> list[list[Any]]:
    frames = "".join(
        f'<iframe width={width} height=800 srcdoc="{html.escape(page)}"></iframe>'
        for page in pages
        for width in WIDTHS
    )
    script = (SUPPORT / "look.js").read_text() + (
        "onload = () => document.body.replaceChildren(JSON.stringify("
        "[...document.querySelectorAll('iframe')].map(frame => look(frame.contentDocument))))"
    )
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as outer:
        outer.write(f'<!DOCTYPE html><meta charset="utf-8"><body>{frames}')
        outer.flush()
        dump = subprocess.check_output([SUPPORT / "render", outer.name, script], encoding="utf-8")
    seen = json.loads(html.unescape(dump[dump.index("<body>") + 6 : dump.rindex("</body>")]))
    return [seen[i : i + len(WIDTHS)] for i in range(0, len(seen), len(WIDTHS))]


def same(what: str, got: Any, expected: Any) -> None:
    assert got == expected, f"{what}:\n  got      {got}\n  expected {expected}"


def party_lines(party: Any) -> list[str]:
    return [party["ranks"]["text"], party["activity"], *party["details"]]


def compare_text(text: str, problems: list[Any]) -> None:
    """The text, less its frames and its source, is exactly the problems' lines."""
    claims = []
    for problem in problems:
        claims.append(f"mpi-lint: {problem['severity']}: {problem['message']} [{problem['check']}]")
        for ranks, activity, *details in map(party_lines, problem["parties"]):
            claims += [f"{ranks} {activity}", *details]
        claims += [remark["text"] for remark in problem["remarks"]]
        claims += [f"Hint: {problem['hint']}"] * bool(problem["hint"])
    lines = [line for line in text.splitlines() if not line.startswith(" " * 6)]
    same("text", [line.split() for line in lines], [claim.split() for claim in claims])


def compare_sarif(results: list[Any], problems: list[Any]) -> None:
    def plain(message: Any) -> list[str]:
        return str(message["text"]).replace("{{", "{").replace("}}", "}").split("\n")

    same("SARIF results", len(results), len(problems))
    for result, problem in zip(results, problems):
        same("SARIF rule", (result["ruleId"], result["level"]), (problem["check"], problem["severity"]))
        hint = [f"Hint: {problem['hint']}"] * bool(problem["hint"])
        remarks = [remark["text"] for remark in problem["remarks"]]
        same("SARIF message", plain(result["message"]), [problem["message"], *remarks, *hint])
        flows = [plain(flow["message"]) for flow in result["codeFlows"][0]["threadFlows"]]
        parties = [[f"{r}: {a}", *rest] for r, a, *rest in map(party_lines, problem["parties"])]
        same("SARIF flows", flows, parties[:20])
        line = result["locations"][0]["physicalLocation"]["region"]["startLine"]
        same("SARIF line", line, problem["place"]["line"] or 1)


def compare_page(page: Any, document: Any, text: str) -> None:
    same("layout", page["faults"], [])
    expected = [
        {
            "title": f"{problem['severity']}: {problem['message']} {problem['check']}",
            "parties": [party_lines(party) for party in problem["parties"][:PARTIES_AT_FIRST]],
            "remarks": [remark["text"] for remark in problem["remarks"]],
            "hint": problem["hint"] and f"Hint: {problem['hint']}",
        }
        for problem in document["problems"]
    ]
    same("page", page["problems"], expected)
    steps = [step for timeline in page["timelines"] for step in timeline["steps"]]
    for word, pattern in (("parted", PARTED), ("disagree", DISAGREE)):
        marked = [step["number"] for step in steps if word in "".join(step["marks"])]
        same(f"marks of '{word}'", marked, pattern.findall(text))
    waits = document["waits"]
    labels = [f"{vertex['ranks']['text']}: {vertex['activity']}" for vertex in waits["vertices"]]
    same("arrows", page["arrows"], [[labels[edge["from"]], labels[edge["to"]]] for edge in waits["edges"]])
    same("boxes", sorted(page["vertices"]), sorted(labels) if waits["edges"] else [])


def main() -> None:
    folders = [Path(name) for name in sys.argv[1:]]
    assert folders, __doc__
    for folder, pages in zip(folders, look_at([report(f, "--format", "html") for f in folders])):
        print(folder, flush=True)
        (folder / "page.json").write_text(json.dumps(pages[0]))
        document = json.loads(report(folder, "--format", "json"))
        text = report(folder, "--full").split("  This is job")[0]
        for gap in document["gaps"]:
            text = text.replace(f"  {gap}\n", "")
        text = re.sub(r"(?m)^  Absent: .*\n", "", text)
        compare_text(text, document["problems"])
        sarif = json.loads(report(folder, "--format", "sarif"))
        compare_sarif(sarif["runs"][0]["results"], document["problems"])
        for page in pages:
            compare_page(page, document, text)


if __name__ == "__main__":
    main()
