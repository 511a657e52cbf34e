"""R's models and tests, with broom's tidy(), glance() and augment()."""

import ast as _ast
import importlib as _importlib
import pathlib as _pathlib

from broomish.base.accessors import formula  # noqa: F401  (at once, as a subpackage has its name)
from broomish.core.dispatch import Dispatcher as _Dispatcher
from broomish.core.elsewhere import absent as _absent
from broomish.registry import find_methods as _find_methods

__version__ = "0.2.0"

_Dispatcher.find_methods = _find_methods

# The stub lists the public names for editors. Each is imported on first use, to start quickly.
_HOMES = {
    alias.asname or alias.name: (statement.module, alias.name)
    for statement in _ast.parse(_pathlib.Path(__file__).with_suffix(".pyi").read_bytes()).body
    if isinstance(statement, _ast.ImportFrom)
    for alias in statement.names
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise _absent(name, _HOMES)
    module, own = _HOMES[name]
    return globals().setdefault(name, getattr(_importlib.import_module(module), own))


def __dir__() -> list[str]:
    return __all__
