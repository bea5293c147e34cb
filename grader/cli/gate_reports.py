"""A gate's result as JUnit XML and as Markdown. Text from snapshots is never markup in either."""

import re
from collections import Counter
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from worldseal.grader.audit.gate import Baseline, Change, Gate, GatedTrial
from worldseal.grader.cli.terminal import plain


def allow_line(trial: GatedTrial, change: Change) -> str:
    """A change, as the line of an allow file that names it."""
    return plain(f"{change.id} {trial.trial}: {change}")


def tally(baseline: Baseline) -> str:
    """How many of a baseline's trials had each outcome."""
    counts = Counter(trial.outcome for trial in baseline.trials)
    return ", ".join(f"{count} {outcome}" for outcome, count in counts.items()) or "no trials"


def junit(gate: Gate) -> bytes:
    """A suite for each baseline, with a case for each trial and one for the baseline itself."""
    root = Element("testsuites", name="worldseal gate")
    for baseline in gate.baselines:
        suite = SubElement(root, "testsuite", name=_xml(baseline.path))
        group = f"gate.{(baseline.snapshot or 'unreadable')[:12]}"
        case = SubElement(suite, "testcase", classname=group, name="baseline and version")
        if baseline.problems:
            _add(case, "failure", baseline.problems)
        _add(case, "system-out", [*map(str, baseline.versions), *baseline.notes])
        for trial in baseline.trials:
            case = SubElement(suite, "testcase", classname=group, name=_xml(trial.trial))
            changes = sorted(trial.changes, key=lambda change: change.allowed)
            lines = [allow_line(trial, c) + (" (allowed)" if c.allowed else "") for c in changes]
            if trial.reason:
                kind = {"skipped": "skipped", "blocked": "error"}.get(trial.outcome, "failure")
                _add(case, kind, [f"{trial.outcome}: {trial.reason}"])
            elif lines:
                _add(case, "system-out" if trial.passed else "failure", lines)
    for element in (root, *root):
        counted = {"tests": "testcase", "failures": "failure", "errors": "error"}
        counted |= {} if element is root else {"skipped": "skipped"}
        for attribute, tag in counted.items():
            element.set(attribute, str(len(list(element.iter(tag)))))
    ElementTree.indent(root)
    document: bytes = ElementTree.tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def markdown(gate: Gate) -> bytes:
    """A summary in lists, since a table would invite comparing results of different versions."""
    lines = [f"## Worldseal gate: {'failed' if gate.exit_code else 'passed'}"]
    for baseline in gate.baselines:
        lines += ["", f"### {_code(baseline.path)}", "", f"Trials: {tally(baseline)}.", ""]
        for version in baseline.versions:
            now = ", unchanged" if version.old == version.new else f" → {_code(version.new)}"
            lines.append(f"- {version.what}: {_code(version.old)}{now}")
        lines += [f"- **problem**: {_code(problem)}" for problem in baseline.problems]
        lines += [f"- note: {_code(note)}" for note in baseline.notes]
        for trial in (trial for trial in baseline.trials if trial.outcome != "same"):
            why = f": {_code(trial.reason)}" if trial.reason else ""
            lines.append(f"- **{trial.outcome}** {_code(trial.trial)}{why}")
            lines += [
                f"  - {_code(change.what)}: {_code(change.old)} → {_code(change.new)} "
                f"({'allowed' if change.allowed else '**not allowed**'}, id `{change.id}`)"
                + (f": {_code(change.why)}" if change.why else "")
                for change in trial.changes
            ]
    if gate.unused:
        lines += ["", f"Allowed, but naming no change: {', '.join(map(_code, gate.unused))}."]
    return "\n".join([*lines, ""]).encode()


def _add(case: Element, kind: str, lines: list[str]) -> None:
    if lines:
        attributes = {} if kind == "system-out" else {"message": _xml(lines[0])}
        SubElement(case, kind, attributes).text = "\n".join(map(_xml, lines))


def _xml(text: str) -> str:
    """XML cannot hold control characters or these two, even escaped."""
    return re.sub("[\ufffe\uffff]", lambda match: ascii(match[0])[1:-1], plain(text))


def _code(text: str) -> str:
    """A Markdown code span, fenced with more backticks than any run of them in the text."""
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    gap = " " if len(fence) > 1 or not text else ""
    return f"{fence}{gap}{plain(text)}{gap}{fence}"
