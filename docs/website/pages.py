"""Puts the repository's pages on the site at their own paths, so that one link serves both."""

import re
from pathlib import Path

from mkdocs.structure.files import File

ROOT = Path(__file__).parents[2]
PAGES = ["README.md", "CHANGELOG.md", "docs/*", "notebooks/*.md"]
LINK = re.compile(r"(?<=\]\()[\w./-]+(?=\))")


class Converted(File):
    """A page that keeps the name of a file that is not Markdown."""

    def is_documentation_page(self):
        return True


def on_files(files, config):
    for path in (path for pattern in PAGES for path in ROOT.glob(pattern) if path.is_file()):
        uri = path.relative_to(ROOT).as_posix()
        files.append(File(uri, str(ROOT), config.site_dir, config.use_directory_urls))
    licence = (ROOT / "LICENSE").read_text(encoding="utf-8")
    files.append(Converted.generated(config, "LICENSE", content=f"# {licence}"))


def on_page_markdown(markdown, page, **_):
    """A link to a folder leads to its README, as in a repository browser."""
    here = (ROOT / page.file.src_uri).parent

    def target(link):
        return f"{link[0].rstrip('/')}/README.md" if (here / link[0]).is_dir() else link[0]

    return LINK.sub(target, markdown)


def add_to_menu(nav, tab, uris):
    """Put pages after the one that opens the tab."""
    (entries,) = (entry[tab] for entry in nav if tab in entry)
    entries[1:1] = uris


def printout(text):
    """Markdown for what some code printed."""
    lines = text.strip("\n")
    return f"````{{.text .output .no-copy}}\n{lines}\n````"
