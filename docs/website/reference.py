"""Makes a page of docstrings from each section of docs/reference.md."""

import re

from markdown.extensions.toc import slugify
from mkdocs.structure.files import File
from pages import ROOT, add_to_menu

INDEX = "docs/reference.md"
TABLE_HEAD = "| Task | Names |\n|---|---|\n"
ROW = re.compile(r"^\| (.+) \| (`.+`) \|$", re.M)
NAME = re.compile(r"`(\w+)`")


def sections():
    """By the path of its page, which is beside the index so that its links hold."""
    _, *parts = (ROOT / INDEX).read_text(encoding="utf-8").split("\n## ")
    return {f"docs/reference-{slugify(part.splitlines()[0], '-')}.md": part for part in parts}


def on_config(config):
    add_to_menu(config.nav, "Reference", list(sections()))


def on_files(files, config):
    for uri, section in sections().items():
        content = "# " + ROW.sub(docstrings, section.replace(TABLE_HEAD, ""))
        files.append(File.generated(config, uri, content=content))
    index = files.get_file_from_path(INDEX)
    index.content_string = ROW.sub(linked, index.content_string)


def docstrings(row):
    task, names = row.groups()
    return f"## {task}\n\n" + "".join(f"::: broomish.{name}\n\n" for name in NAME.findall(names))


def linked(row):
    return NAME.sub(r"[`\1`][broomish.\1]", row[0])
