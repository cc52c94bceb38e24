"""Runs like `python -m unittest`, and writes each test's result to argv[1] as it ends, in JUnit XML."""
import sys
import unittest
from xml.sax.saxutils import quoteattr

report = open(sys.argv.pop(1), "w", encoding="utf-8", errors="replace", buffering=1)


def reporting(method: str, outcome: str):
    def add(self: unittest.TextTestResult, test: unittest.TestCase, *details: object) -> None:
        getattr(unittest.TextTestResult, method)(self, test, *details)
        if method != "addSubTest" or details[1] is not None:
            report.write("<testcase name=%s>%s</testcase>\n" % (quoteattr(str(test)), outcome))

    return add


OUTCOMES = {
    "addSuccess": "",
    "addFailure": "<failure/>",
    "addError": "<failure/>",
    "addSubTest": "<failure/>",
    "addUnexpectedSuccess": "<failure/>",
    "addSkip": "<skipped/>",
    "addExpectedFailure": "<skipped/>",
}


class Runner(unittest.TextTestRunner):
    resultclass = type("Result", (unittest.TextTestResult,), {m: reporting(m, o) for m, o in OUTCOMES.items()})


unittest.main(module=None, testRunner=Runner)
