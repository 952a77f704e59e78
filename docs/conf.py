"""Sphinx's settings for `make docs`. The source is the whole checkout, so that the pages' links to
the changelog and the examples work both in the site and on a code host."""

import re
from pathlib import Path

from pygments.lexers import TextLexer

project = html_title = "Risorius"
root_doc = "docs/index"
LINKED = ["README.md", "CHANGELOG.md", "training/risorius_training/corpora/model_labels/guide.md"]
include_patterns = ["docs/*.md", *LINKED]
exclude_patterns = [".*", "build"]

extensions = ["myst_parser"]
myst_heading_anchors = 4
highlight_language = "none"
smartquotes = False  # It would turn the -- of a flag into a dash.

html_theme = "furo"
html_static_path = html_css_files = ["site.css"]
html_show_copyright = html_copy_source = html_use_index = False


def add_navigation(app, name, source):
    """Each section of the index becomes a part of the side bar, with the pages that it lists."""
    if name == "README":
        source[0] = "---\norphan: true\n---\n" + source[0]
    if name == root_doc:
        for title, body in re.findall(r"^## (.+)\n((?:(?!## ).*\n)*)", source[0], re.MULTILINE):
            pages = re.findall(r"^- \[(.+?)\]\((.+?)\.md\)", body, re.MULTILINE)
            entries = "".join(f"{label} <{page}>\n" for label, page in pages)
            source[0] += f"\n```{{toctree}}\n:hidden:\n:caption: {title}\n\n{entries}```\n"


def add_front_door(app, error):
    redirect = f'<!doctype html><meta http-equiv="refresh" content="0; url={root_doc}.html">\n'
    Path(app.outdir, "index.html").write_text(redirect)


def setup(app):
    app.add_lexer("csv", TextLexer)
    app.connect("source-read", add_navigation)
    app.connect("build-finished", add_front_door)
