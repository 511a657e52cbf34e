"""Shows mkdocstrings each public name as `help` sees it.

Its own reading of the source cannot follow the lazy imports, or the decorators that make the verbs.
"""

import ast
import inspect
import re
import textwrap

import griffe

import broomish
from broomish.models.glm.families import Family

NAME = re.compile(r"(?<!`)`(\w+)`(?!`)")
HEADING = re.compile(r"\n\n([A-Z][A-Za-z ]+)\n-{4,}\n")
LISTS = ("Parameters", "Returns", "Raises", "Warns")
ENTRY = re.compile(r"^(\S.*?)(?: : (.+))?\n((?:    .*\n|\n)*)", re.M)


class PublicNames(griffe.Extension):
    def on_package(self, *, pkg, **_):
        for name in broomish.__all__:
            pkg.members.pop(name, None)
            pkg.set_member(name, described(name, getattr(broomish, name)))


def described(name, value):
    if isinstance(value, type):
        bases = [base.__name__ for base in value.__bases__]
        return griffe.Class(name, bases=bases, docstring=Docstring(value.__doc__))
    if value.__name__ != name:
        return griffe.Attribute(name, docstring=Docstring(f"Another name for `{value.__name__}`."))
    signature = inspect.signature(value)
    return griffe.Function(
        name,
        parameters=griffe.Parameters(*map(parameter, signature.parameters.values())),
        returns=None if signature.return_annotation == "Any" else signature.return_annotation,
        docstring=Docstring(value.__doc__, signature.parameters),
    )


def parameter(own):
    """With no annotation, since the docstring says more."""
    default = None if own.default is own.empty else as_code(own.default)
    return griffe.Parameter(
        own.name, kind=griffe.ParameterKind[own.kind.name.lower()], default=default
    )


def as_code(value):
    if isinstance(value, Family):
        return f"{value.family}()"
    code = getattr(value, "__name__", repr(value))
    ast.parse(code)  # a default that does not print as code fails the build
    return code


class Docstring(griffe.Docstring):
    """A NumPy docstring in which the names of other functions are links."""

    def __init__(self, text, arguments=()):
        # `data` and `contrasts` are functions, but in a docstring they are arguments.
        functions = set(broomish.__all__) - {*arguments, "data", "contrasts"}

        def link(name):
            return f"[{name[0]}][broomish.{name[1]}]" if name[1] in functions else name[0]

        prose, heading, examples = text.partition("Examples\n")
        super().__init__(NAME.sub(link, prose) + heading + examples)

    def parse(self):
        # griffe's own parser repeats a description for each name that shares it, and takes the
        # first of several choices for the default.
        summary, *parts = HEADING.split(self.value)
        return [griffe.DocstringSectionText(summary), *map(section, parts[::2], parts[1::2])]


def section(title, text):
    if title == "Examples":
        code = text.replace("<BLANKLINE>", "").strip()
        return griffe.DocstringSectionExamples([(griffe.DocstringSectionKind.examples, code)])
    if title not in LISTS:
        return griffe.DocstringSectionText(f"**{title}:**\n\n{text}")
    entries = [
        griffe.DocstringParameter(names, annotation=kind, description=textwrap.dedent(description))
        for names, kind, description in ENTRY.findall(text + "\n")
    ]
    return griffe.DocstringSectionParameters(entries, title)
