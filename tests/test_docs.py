"""The docs' examples run, and print what the docs say that they print."""

import re
import shutil

import pytest

from tests.conftest import ROOT
from tolok.common.settings import options

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(python|console)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def squeezed(text):
    return " ".join(text.split())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    namespace = {"__name__": "example"}
    for language, block in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python":
            exec(compile(block, page.name, "exec"), namespace)
        else:
            run_console(block, cli, monkeypatch)


def run_console(block, cli, monkeypatch):
    for step in re.split(r"^\$ ", block.replace("\\\n", " "), flags=re.MULTILINE)[1:]:
        command, _, shown = step.partition("\n")
        program, _, arguments = command.partition(" ")
        if program == "cd":
            monkeypatch.chdir(arguments)
        elif program == "tolok":
            ran = cli(arguments)
            assert ran.status != 2 or "error:" in shown, ran.err
            for part in re.split(r"\n|\.\.\.", shown):
                assert squeezed(part) in squeezed(ran.out + ran.err), command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for link in re.findall(r"\]\((?!http|#)([^)#\s]+)", BLOCK.sub("", page.read_text(encoding="utf-8"))):
        assert (page.parent / link).exists(), link


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text(encoding="utf-8")
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in readme] == []


def test_the_metric_reference_is_the_registry(cli):
    assert (
        (ROOT / "docs/metrics.md").read_text(encoding="utf-8").endswith(cli("metrics --format markdown").out)
    )


def test_the_reference_names_every_option():
    reference = (ROOT / "docs/configuration.md").read_text(encoding="utf-8")
    assert [each.key for each in options().values() if f"`{each.key}`" not in reference] == []
