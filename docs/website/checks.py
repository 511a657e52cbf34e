"""Faults that MkDocs would let pass. Each is a warning, and so fails the build."""

import re

from mkdocs.plugins import get_plugin_logger

log = get_plugin_logger(__name__)

LOADS = r"""\b(?:src|srcset)=|<link\b(?! rel="canonical")[^>]*\bhref=|\burl\(|@import """
ELSEWHERE = re.compile(rf"""(?:{LOADS})["']?((?:https?:)?//[^"')\s>]+)""")
MISREAD = {
    "an example that is not shown as code": re.compile(r"(<blockquote>\s*){3}"),
    "a table that is shown as text": re.compile(r"^\|( ?:?---+:? ?\|)+$", re.M),
}
CODE = re.compile("<pre>.*?</pre>", re.S)


def on_post_page(output, page, **_):
    for address in ELSEWHERE.findall(output):
        log.warning(f"{page.file.src_uri} loads {address} from another host.")
    for fault, sign in MISREAD.items():
        if sign.search(CODE.sub("", output)):
            log.warning(f"{page.file.src_uri} has {fault}.")
