"""Makes a page of each notebook, from the outputs that are stored in it."""

import base64
import re

import nbformat
from mkdocs.exceptions import PluginError
from mkdocs.structure.files import File
from pages import ROOT, Converted, add_to_menu, printout


def notebooks():
    return sorted(path.relative_to(ROOT).as_posix() for path in ROOT.glob("notebooks/*.ipynb"))


def on_config(config):
    add_to_menu(config.nav, "Lessons", notebooks())


def on_files(files, config):
    for uri in notebooks():
        path = ROOT / uri

        def beside(name, content, stem=path.stem):
            files.append(File.generated(config, f"notebooks/{stem}/{name}", content=content))
            return f"{stem}/{name}"

        blocks = list(markdown_blocks(nbformat.read(path, as_version=4), beside))
        blocks.append(
            f"[Download this notebook]({beside(path.name, path.read_bytes())}) to run it."
        )
        files.append(Converted.generated(config, uri, content="\n\n".join(blocks)))


def markdown_blocks(notebook, beside):
    """`beside` stores a file, and gives the link to it."""
    for number, cell in enumerate(notebook.cells, 1):
        if cell.cell_type != "code":
            yield cell.source
            continue
        yield f"````python\n{cell.source}\n````"
        for position, output in enumerate(cell.outputs, 1):
            data = output.get("data", {})
            if output.output_type == "error":
                yield printout(f"{output.ename}: {output.evalue}")
            elif output.output_type == "stream":
                yield printout(output.text)
            elif "image/png" in data:
                link = beside(f"{number}-{position}.png", base64.b64decode(data["image/png"]))
                yield f"![The plot that the code above draws]({link})"
            elif "text/html" in data:
                yield f'<div class="output">{plain_tables(data["text/html"])}</div>'
            elif "text/plain" in data:
                yield printout(data["text/plain"])
            else:
                raise PluginError(f"The site cannot show a notebook's output of {list(data)}.")


def plain_tables(html):
    """In the site's own style, but for those of great_tables, whose style is their point."""
    html = re.sub("<style scoped>.*?</style>", "", html, flags=re.S)
    return re.sub("<table(?![^>]*gt_table)[^>]*>", "<table>", html)
