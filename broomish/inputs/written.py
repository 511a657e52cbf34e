"""How the caller wrote an argument, in R's syntax, for the ``data:`` line of a printout."""

from __future__ import annotations

import ast
import contextlib
import functools
import itertools
import json
import linecache
import sys
from types import CodeType, FrameType, ModuleType

from broomish.core.checks import public
from broomish.core.errors import user_frame

_OPERATORS: dict[type, str] = {
    **{ast.Add: " + ", ast.Sub: " - ", ast.Mult: " * ", ast.Div: "/", ast.Pow: "^"},
    **{ast.BitAnd: " & ", ast.BitOr: " | ", ast.USub: "-", ast.Invert: "!"},
    **{ast.Eq: " == ", ast.NotEq: " != ", ast.Lt: " < ", ast.LtE: " <= "},
    **{ast.Gt: " > ", ast.GtE: " >= "},
}
# How tightly R's operators bind. Comparisons are 3.
_BINDING: dict[type, int] = {
    ast.BitOr: 1,
    ast.BitAnd: 2,
    ast.Add: 4,
    ast.Sub: 4,
    ast.Mult: 5,
    ast.Div: 5,
    ast.Pow: 7,
}
_RENAMED = {"crosstab": "table", "Series": "", "array": "", "asarray": ""}
_PYTHONS_OWN = ("len", "range", "list", "tuple", "sorted", "int", "float", "arange", "where")
_CHECKED = public(len).__code__


class _Untranslatable(Exception):
    pass


def as_written(value: object) -> str | None:
    """None if `value` is no argument of the user's call, or that has no source or no R form."""
    frame, depth = user_frame()
    ours = sys._getframe(depth - 1)
    if ours.f_code is not _CHECKED:
        return None
    given = ours.f_locals
    places = (k for k, own in (*enumerate(given["args"]), *given["kwargs"].items()) if own is value)
    return _arguments(frame, given["function"].__name__).get(next(places, ""))


def _arguments(frame: FrameType, function: str) -> dict[int | str, str]:
    code = frame.f_code
    modules = (n for n in code.co_names if isinstance(frame.f_globals.get(n), ModuleType))
    return _translated(
        code, code.co_filename, frame.f_lasti, frame.f_lineno, function, frozenset(modules)
    )


@functools.lru_cache(maxsize=256)
def _translated(
    code: CodeType, file: str, offset: int, line: int, function: str, modules: frozenset[str]
) -> dict[int | str, str]:
    calls = [
        call
        for call in _calls("".join(linecache.getlines(file)))
        if call.lineno <= line <= (call.end_lineno or 0)
        and function in (getattr(call.func, "id", None), getattr(call.func, "attr", None))
    ]
    if len(calls) > 1 and sys.version_info >= (3, 11):
        _, last, _, end = next(itertools.islice(code.co_positions(), offset // 2, None))
        calls = [call for call in calls if (call.end_lineno, call.end_col_offset) == (last, end)]
    if len(calls) != 1 or any(isinstance(own, ast.Starred) for own in calls[0].args):
        return {}
    known, texts = {*code.co_names, *code.co_varnames, *code.co_freevars, *code.co_cellvars}, {}
    nodes = dict(enumerate(calls[0].args)) | {own.arg or "": own.value for own in calls[0].keywords}
    for place, node in nodes.items():
        # A name that the running code lacks shows that the file was edited since.
        if place != "" and {own.id for own in ast.walk(node) if isinstance(own, ast.Name)} <= known:
            with contextlib.suppress(_Untranslatable):
                texts[place] = _in_r(node, modules)
    return texts


@functools.lru_cache(maxsize=4)
def _calls(source: str) -> list[ast.Call]:
    try:
        return [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Call)]
    except SyntaxError:
        return []


def _in_r(node: ast.expr, modules: frozenset[str], within: int = 0) -> str:
    """`within` is how tightly the operator around it binds."""

    def r(part: ast.expr, binding: int = 0) -> str:
        return _in_r(part, modules, binding)

    match node:
        case ast.Name(name):
            return name
        case ast.Constant(bool(flag)):
            return str(flag).upper()
        case ast.Constant(str() | int() | float() as constant):
            return json.dumps(constant, ensure_ascii=False).removesuffix(".0")
        case ast.List(items) | ast.Tuple(items) if not any(isinstance(i, ast.List) for i in items):
            return f"c({', '.join(map(r, items))})"
        case ast.Attribute(frame, "values") | ast.Call(ast.Attribute(frame, "to_numpy"), []):
            return r(frame, within)
        case ast.Subscript(
            ast.Attribute(frame, "loc"), ast.Tuple([rows, ast.Constant(str()) as name])
        ):
            return r(ast.Subscript(ast.Subscript(frame, name), rows))
        case ast.Attribute(frame, name) | ast.Subscript(frame, ast.Constant(str(name))):
            return f"{r(frame, 9)}${name if name.replace('.', '_').isidentifier() else f'`{name}`'}"
        case ast.Subscript(
            values, ast.Compare() | ast.BinOp(op=ast.BitAnd() | ast.BitOr()) as mask
        ):
            return f"{r(values, 9)}[{r(mask)}]"  # any other subscript counts differently in R
        case ast.UnaryOp(sign, operand) if type(sign) in _OPERATORS:
            return _OPERATORS[type(sign)] + r(operand, 6)
        case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if (
            type(sign) in _OPERATORS
        ):
            binding = _BINDING.get(type(sign), 3)
            text = r(left, binding) + _OPERATORS[type(sign)] + r(right, binding + 1)
            return f"({text})" if binding < within else text
        case ast.Call(ast.Name(name) | ast.Attribute(ast.Name(), name) as callee, arguments, []):
            is_function = isinstance(callee, ast.Name) or getattr(callee.value, "id", "") in modules
            if is_function and name not in _PYTHONS_OWN:
                inside, name = ", ".join(map(r, arguments)), _RENAMED.get(name, name)
                return f"{name}({inside})" if name else inside
    raise _Untranslatable
