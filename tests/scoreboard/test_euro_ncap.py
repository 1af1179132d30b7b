"""The page on Euro NCAP's states rests on tests that exist."""

import re

from tools.data import ROOT

PAGE = (ROOT / "docs/euro-ncap.md").read_text(encoding="utf-8")
NAMED_TEST = re.compile(r"`(tests/[^`:]+\.py)(?:::(\w+))?`")


def test_every_test_that_it_names_exists():
    named = set(NAMED_TEST.findall(PAGE))
    assert len(named) > 10
    for file, test in named:
        assert f"def {test + '(' if test else 'test_'}" in (ROOT / file).read_text(encoding="utf-8")


def test_whatever_it_calls_covered_names_a_test():
    covered = [row for row in PAGE.splitlines() if re.search(r"\| (Yes|Partly)", row)]
    assert len(covered) > 10
    assert [row for row in covered if not NAMED_TEST.search(row)] == []
