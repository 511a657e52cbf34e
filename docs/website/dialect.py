"""Shows as a repository browser does the two things that MkDocs' Markdown would not."""

import html
import re

from latex2mathml.converter import convert

CELL = re.compile(r"<t[dh][ >].*?</t[dh]>", re.S)
MATHS = re.compile(r'<(span|div) class="arithmatex">\\[(\[](.*?)\\[)\]]</\1>', re.S)


def on_page_content(content, **_):
    return MATHS.sub(mathml, CELL.sub(bars, content))


def bars(cell):
    """In a table a bar is written with a backslash, even in code."""
    return cell[0].replace("\\|", "|")


def mathml(maths):
    """Browsers draw MathML themselves, so the site needs no script or font for it."""
    tag, latex = maths.groups()
    return convert(html.unescape(latex), display="block" if tag == "div" else "inline")
