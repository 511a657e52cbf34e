"""The package imports its parts on first use."""

import ast
import pkgutil
import subprocess
import sys
from pathlib import Path

import pytest

import broomish as br
from broomish import registry
from broomish.core.elsewhere import ELSEWHERE


def test_the_stub_exports_what_it_imports():
    listed = ast.parse(Path(br.__file__).with_suffix(".pyi").read_text()).body[-1].value
    assert sorted(ast.literal_eval(listed)) == br.__all__ == dir(br)
    modules = {module.name for module in pkgutil.iter_modules(br.__path__)}
    assert modules & set(br.__all__) == {"formula"}
    assert all(callable(getattr(br, name)) for name in br.__all__)


def test_every_name_in_the_registry_exists():
    for verb in {verb for methods in registry.METHODS.values() for verb in methods}:
        assert verb in (*br.__all__, "as_model", "tidy_columns")
        found = registry.find_methods(verb, None)
        assert all(isinstance(kind, type) and callable(found[kind]) for kind in found)


def test_a_first_fit_imports_only_what_it_needs():
    script = """
import sys, broomish as br
br.glance.register(br.base.model.FittedModel, lambda x: "mine")
m = br.lm("y ~ x", {"x": [1, 2, 3], "y": [1, 3, 2]})
print(len(br.tidy(m)), br.glance(m), *sys.modules)
"""
    printed = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True
    ).stdout.split()
    assert printed[:2] == ["2", "mine"]
    assert not {"matplotlib", "broomish.htests", "broomish.means", "broomish.models.glm"} & set(
        printed
    )


def test_a_slip_in_a_name_gets_a_suggestion():
    with pytest.raises(AttributeError, match="Did you mean 't_test'"):
        br.ttest  # noqa: B018


def test_nothing_that_we_have_is_said_to_be_elsewhere():
    assert not ELSEWHERE.keys() & set(br.__all__)
