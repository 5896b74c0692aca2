"""Fail if pytest's JUnit report holds a skipped test, unless its reason is one of those allowed."""

import argparse
import sys
from xml.etree import ElementTree


def unexpected_skips(report: str, allowed: list[str]) -> list[str]:
    """Return a line for each skipped test or module. The report lists expected failures as skips too, but they ran."""
    lines = []
    for case in ElementTree.parse(report).iter("testcase"):
        for skip in case.iter("skipped"):
            reason = skip.text or skip.get("message", "")
            if skip.get("type") != "pytest.xfail" and not any(words in reason for words in allowed):
                lines.append(f"{case.get('name')}: {reason}")
    return lines


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("report")
    parser.add_argument("allowed", nargs="*", help="allow the skips whose reason holds these words")
    arguments = parser.parse_args()
    if skips := unexpected_skips(arguments.report, arguments.allowed):
        sys.exit("\n".join(["These tests were skipped; install what they need, or remove the skip:", *skips]))
