"""The notebooks, and every example in the README and the docs, run as they stand."""

import doctest
import re
import warnings
from pathlib import Path

import pytest

import broomish as br
from broomish import registry

pytestmark = pytest.mark.published

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOTEBOOKS = sorted(ROOT.glob("notebooks/*.ipynb"))
EXAMPLE = re.compile(r"^```(python|pycon)\n(.*?)^```|^\| R \| Python \|\n(.*?)\n\n", re.M | re.S)


def run_table(rows, names):
    """Run the Python column, and draw any plotnine plot or table that a cell makes."""
    for row in rows.splitlines()[1:]:
        code = re.split(r"(?<!\\)\|", row)[2].strip().strip("`").replace("\\|", "|")
        try:
            value = eval(code, names)
        except SyntaxError:
            exec(code, names)
            continue
        if type(value).__module__.startswith("plotnine"):
            getattr(value, "draw", str)()
        elif type(value).__module__.startswith("great_tables"):
            assert "<table" in value.as_raw_html()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    warnings.filterwarnings("ignore", ".*non-interactive|More than 20 figures")
    names, runner = {}, doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE)
    for language, code, table in EXAMPLE.findall(page.read_text(encoding="utf-8")):
        if table:
            run_table(table, names)
        elif language == "python":
            exec(code, names)
        else:
            example = doctest.DocTestParser().get_doctest(code, names, page.name, None, 0)
            assert runner.run(example, clear_globs=False).failed == 0
            names |= example.globs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]+)[)#]", page.read_text(encoding="utf-8"))
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_gallery_shows_each_kind_of_plot(monkeypatch):
    plot, used = br.plot, set()

    def recorded(x, *args, **options):
        used.add(plot.dispatch(type(x)))
        return plot(x, *args, **options)

    monkeypatch.setattr(br, "plot", recorded)
    warnings.filterwarnings("ignore", "More than 20 figures")
    for _, code, _ in EXAMPLE.findall((ROOT / "docs/gallery.md").read_text(encoding="utf-8")):
        if "br.plot(" in code:
            exec(code, {"br": br})
    assert used == set(registry.find_methods("plot", None).values())


def execute(notebook):
    from nbclient import NotebookClient

    return NotebookClient(notebook, timeout=300, kernel_name="python3").execute()


def pictures(cell):
    return sum("image/png" in output.get("data", {}) for output in cell.get("outputs", []))


@pytest.mark.parametrize("path", NOTEBOOKS, ids=lambda path: path.stem)
def test_notebook_runs_and_is_stored_with_its_pictures(path):
    import nbformat

    stored = nbformat.read(path, as_version=4)
    fresh = execute(nbformat.read(path, as_version=4))
    assert list(map(pictures, stored.cells)) == list(map(pictures, fresh.cells))
    assert any(map(pictures, stored.cells))


def test_a_plot_appears_exactly_once_in_a_notebook():
    from nbformat import v4

    sources = {
        "import broomish as br; m = br.lm('dist ~ speed', br.data('cars'))": 0,
        "br.plot(m)": 1,
        "figure = br.plot(m)": 1,
        "br.plot_fit(m);": 1,
        "br.plot(m, 1); br.gladder(m.fitted_values)": 2,
        "from matplotlib import pyplot as plt; _, ax = plt.subplots(); br.plot(m, 1, ax=ax)": 1,
        "_, (a, b) = plt.subplots(2); br.plot(m, 1, ax=a); br.plot_fit(m, ax=b)": 1,
        "print(m)": 0,
    }
    notebook = execute(v4.new_notebook(cells=[v4.new_code_cell(source) for source in sources]))
    assert list(map(pictures, notebook.cells)) == list(sources.values())
