"""The site's settings. From the repository's root: `sphinx-build -c docs . build/site`.

The root is the source folder, so that a relative link means the same on the site as in the repository.
"""

import shutil
from pathlib import Path

from sphinx.application import Sphinx
from sphinx.ext.napoleon import Config, GoogleDocstring

import tolok
from tolok.api.codegen import keywords_by_class

# A page that is missing here fails the strict build.
NAVIGATION = {
    "Start": ["tutorial", "choosing-a-metric", "python", "reports", "ci", "from-scikit-learn"],
    "Tasks": [
        "classification",
        "forecasts",
        "ranking",
        "detection",
        "masks-and-keypoints",
        "segmentation",
        "graded",
        "spans",
        "own-metrics",
    ],
    "Evidence": [
        "verdicts",
        "operating-points",
        "dependence",
        "audits",
        "history",
        "error-rates",
        "performance",
    ],
    "Reference": [
        "configuration",
        "metrics",
        "api",
        "file-formats",
        "scaling",
        "architecture",
        "../CHANGELOG",
    ],
}

project = "Tolok"
release = tolok.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc"]

root_doc = "README"
include_patterns = ["README.md", "CHANGELOG.md", "docs/*.md", "benchmarks/*.md", "examples/**.md"]
exclude_patterns = [".*", "build"]
myst_heading_anchors = 6
myst_enable_extensions = ["deflist"]
smartquotes = False  # they would turn the two hyphens of an option into a dash

default_role = "code"  # docstrings mark code with single backticks
autodoc_member_order = "bysource"
python_maximum_signature_line_length = 80
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_copy_source = False
html_show_copyright = False


def add_navigation(app: Sphinx, page: str, source: list[str]) -> None:
    """Give the README the site's table of contents, and let pages outside `docs` do without a place in it."""
    if page == root_doc:
        for caption, names in NAVIGATION.items():
            entries = "\n".join(f"docs/{name}" for name in names)
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {caption}\n\n{entries}\n```\n"
    elif not page.startswith("docs/"):
        app.env.metadata[page]["orphan"] = True


def add_keywords(app: Sphinx, page: str, source: list[str]) -> None:
    """List every keyword in the API reference, with its type and meaning."""
    _, keywords = keywords_by_class()["Options"]
    entries = [f"**`{name}`** (`{kind}`)\n: {text}\n" for name, (kind, text) in sorted(keywords.items())]
    source[0] = source[0].replace("<!-- keywords -->", "\n".join(entries))


def read_sections(
    app: Sphinx, what: str, name: str, value: object, options: object, lines: list[str]
) -> None:
    """Format a docstring's Args. As an extension, Napoleon takes any colon in a property's for a type."""
    lines[:] = GoogleDocstring(lines, Config(napoleon_use_ivar=True, napoleon_use_rtype=False)).lines()


def add_index(app: Sphinx, error: Exception | None) -> None:
    """Serve the README at the site's root."""
    if error is None:
        shutil.copyfile(Path(app.outdir, "README.html"), Path(app.outdir, "index.html"))


def setup(app: Sphinx) -> None:
    app.connect("source-read", add_navigation)
    app.connect("source-read", add_keywords)
    app.connect("autodoc-process-docstring", read_sections)
    app.connect("build-finished", add_index)
