"""The man pages and docs/commands.md say what --help says."""

import re

import pytest
from support.harness import ROOT, needs, run


def help_texts(cupack, words=()):
    """{"cupack-cache-gc": its --help}, found by following the lists of commands."""
    text = cupack(*words, "--help").stdout
    found = {"-".join(["cupack", *words]): text}
    if listing := re.search(r"^Commands:\n(.*?)\n\n", text, re.DOTALL | re.MULTILINE):
        for line in listing[1].splitlines():
            found |= help_texts(cupack, (*words, line.split()[0]))
    return found


@pytest.fixture
def pages(cupack, tmp_path):
    cupack("manual", "man", "man1")
    return {page.stem: page for page in (tmp_path / "man1").iterdir()}


@needs("mandoc")
def test_each_command_has_a_page_with_its_summary_and_options(cupack, pages):
    helps = help_texts(cupack)
    assert set(pages) == set(helps)
    assert "cupack-completions" in pages and "cupack-manual" not in pages
    for name, text in helps.items():
        shown = re.sub(".\b", "", run("mandoc", "-Tascii", "-Owidth=500", pages[name]).stdout)
        assert f"{name} - {text.strip().splitlines()[0]}" in shown
        assert set(re.findall(r"--[a-z][\w-]*", text)) <= set(re.findall(r"--[a-z][\w-]*", shown))


@needs("mandoc")
def test_the_pages_are_well_formed(pages):
    complaints = run("mandoc", "-Tlint", "-Wwarning", *pages.values(), code=None).stdout
    assert [line for line in complaints.splitlines() if "missing date" not in line] == []


def test_the_reference_in_the_docs_is_current(cupack):
    current = (ROOT / "docs" / "commands.md").read_text() == cupack("manual", "markdown").stdout
    assert current, "run: build/test/generator/cupack manual markdown > docs/commands.md"
