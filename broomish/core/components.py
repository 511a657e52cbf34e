"""The parts of a result, which R takes with ``$``."""

from typing import Any

from broomish.core.checks import choose


class Components:
    """A result whose attributes are also items under R's names, as in ``r["p.value"]``."""

    def __getitem__(self, name: str) -> Any:
        computed = [k for k in dir(type(self)) if isinstance(getattr(type(self), k), property)]
        return getattr(self, choose("component", name.replace(".", "_"), [*vars(self), *computed]))
