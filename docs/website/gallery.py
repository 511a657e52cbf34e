"""Runs the gallery's examples, and puts what each prints and draws under its code."""

import contextlib
import io
import re
import warnings

from matplotlib import pyplot
from mkdocs.structure.files import File
from pages import printout

EXAMPLE = re.compile(r"^### ([^\n]+)\n.*?^```python\n(.*?)^```", re.M | re.S)


def on_files(files, config):
    pyplot.switch_backend("Agg")

    def with_picture(example):
        title, code = example.groups()
        printed, picture = run(code, title)
        link = f"gallery/{re.sub(r'[^a-z0-9]+', '-', title.lower())}.svg"
        files.append(File.generated(config, f"docs/{link}", content=picture))
        blocks = [example[0], printed and printout(printed), f"![{title}]({link})"]
        return "\n\n".join(filter(None, blocks))

    page = files.get_file_from_path("docs/gallery.md")
    page.content_string = EXAMPLE.sub(with_picture, page.content_string)


def run(code, title):
    """What the code prints, and its one figure. It shares no names with the other examples."""
    printed, picture, names = io.StringIO(), io.BytesIO(), {}
    exec("import broomish as br", names)
    with warnings.catch_warnings(), contextlib.redirect_stdout(printed):
        warnings.simplefilter("error")
        exec(compile(code, f"<{title}>", "exec"), names)
        (number,) = pyplot.get_fignums()
        pyplot.figure(number).savefig(picture, format="svg")
    pyplot.close(number)
    return printed.getvalue(), picture.getvalue()
