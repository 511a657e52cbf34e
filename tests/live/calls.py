"""Generated calls, written once for both languages, and their comparison with a running R.

A family is a function from a random generator to a `Case`. In both languages a case's steps see its
frame as `d`, and each column under its own name.
"""

import json
import re
import warnings
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd

import broomish as br
from tests.live.session import CASES, SEED, ask_r
from tests.reference.calls import check_call, session
from tests.reference.frames import decode, encode

MOST_STEPS_SKIPPED = 0.03
MOST_STEPS_REFUSED = 0.15
MOST_CASES_BETTER = 0.1


def pick(rng, *choices):
    return choices[rng.integers(len(choices))]


class Code(NamedTuple):
    python: str
    r: str


def name(variable):
    return Code(variable, variable)


def formula(text):
    return Code(repr(text), text)


def code(value):
    """A plain value, a list or a dict, as each language writes it."""
    if isinstance(value, Code):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return code(value.tolist())
    if isinstance(value, list | tuple):
        python, r = (", ".join(parts) for parts in zip(*map(code, value)))
        return Code(f"[{python}]", f"c({r})")
    if isinstance(value, dict):
        parts = {key: code(item) for key, item in value.items()}
        return Code(
            "{" + ", ".join(f"{key!r}: {part.python}" for key, part in parts.items()) + "}",
            "list(" + ", ".join(f"`{key}` = {part.r}" for key, part in parts.items()) + ")",
        )
    r = {"true": "TRUE", "false": "FALSE", "null": "NULL", "Infinity": "Inf", "-Infinity": "-Inf"}
    python = f"float({str(value)!r})" if isinstance(value, float) else repr(value)
    return Code(python, r.get(json.dumps(value), json.dumps(value)))


def call(function, *args, **kwargs):
    """A call of the function that has this name in Python. R's names have dots for underscores."""
    parts = list(map(code, args))
    for key, value in kwargs.items():
        python, r = code(value)
        parts.append(Code(f"{key}={python}", f"{key.rstrip('_').replace('_', '.')} = {r}"))
    python, r = ", ".join(part.python for part in parts), ", ".join(part.r for part in parts)
    return Code(f"{function}({python})", f"{function.replace('_', '.')}({r})")


class Step(NamedTuple):
    kind: str  # "statement", "print", "table" or "numbers"
    code: Code
    options: dict  # of check_call; or `refused`, a pattern of the error that only broomish gives


def given(variable, value, **options):
    return Step(
        "statement", Code(f"{variable} = {value.python}", f"{variable} <- {value.r}"), options
    )


def prints(value, **options):
    return Step("print", Code(f"print({value.python})", f"print({value.r})"), options)


def tabulates(value, **options):
    return Step("table", value, options)


def equals(value, **options):
    return Step("numbers", value, options)


def reaches(objective, decides=False):
    """Our maximum is no lower than R's. If it `decides` and ours is higher, the case ends there."""
    return Step("numbers", objective, {"is_maximum": True, "decides": decides})


class Case(NamedTuple):
    data: pd.DataFrame
    steps: list[Step]


def compare_family(generate, folder, packages=(), refusals=(), exempt=lambda step, answer: None):
    """Run a family in both languages.

    `refusals` pairs a pattern of each error of R's with one of ours. `exempt` gives the reason,
    from R's answer alone, that a step is not compared.
    """
    cases = [generate(np.random.default_rng([SEED, i])) for i in range(CASES)]
    questions = [
        {
            "packages": list(packages),
            "data": encode(case.data),
            "steps": [{"kind": step.kind, "r": step.code.r} for step in case.steps],
        }
        for case in cases
    ]
    answers = ask_r("live_calls.R", questions, folder)
    counts, skips, failures = Counter(), Counter(), []
    warnings.simplefilter("ignore", br.BroomishWarning)
    for number, (case, question, own) in enumerate(zip(cases, questions, answers, strict=True)):
        d = decode(question["data"])
        names = session(d=d, **dict(d.items()))
        for step, answer in zip(case.steps, own, strict=True):
            counts["steps"] += 1
            reason, refusal = exempt(step, answer), _refusal(step, answer, refusals)
            failure = None if reason else _failure(step, answer, refusal, names)
            skips.update([reason] if reason else [])
            counts["refused"] += bool(refusal and not reason)
            if failure:
                failures.append(f"case {number}, {step.code.python}: {failure}")
            if step.kind == "statement" and (reason or refusal or failure):
                break
            is_checked = step.options.get("decides") and not (reason or refusal or failure)
            if is_checked and _gain(step, answer, names) > 1e-5:
                counts["better"] += 1
                break
    print(
        f"\n{generate.__name__}: {CASES} cases, {counts['steps']} steps, {counts['refused']} "
        f"refused, {skips.total()} skipped {dict(skips)}, {len(failures)} differ"
        + (f", {counts['better']} cases reach a better optimum" if counts["better"] else "")
    )
    assert not failures, "\n".join(failures[:15])
    assert skips.total() <= MOST_STEPS_SKIPPED * counts["steps"]
    assert counts["refused"] <= MOST_STEPS_REFUSED * counts["steps"]
    assert counts["better"] <= MOST_CASES_BETTER * CASES


def _gain(step, answer, names):
    """How far our objective lies above R's."""
    return float(eval(step.code.python, names)) - float(answer["numbers"][0])


def _refusal(step, answer, refusals):
    """The pattern of the error that broomish must give, if any."""
    matches = (ours for r, ours in refusals if "error" in answer and re.search(r, answer["error"]))
    return step.options.get("refused") or next(matches, None)


def _failure(step, answer, refusal, names):
    if "error" in answer and not refusal:
        return f"R refuses, with an error that is not listed: {answer['error']}"
    try:
        if refusal or step.kind == "statement":
            exec(step.code.python, names)
        elif step.options.get("is_maximum"):
            gain = _gain(step, answer, names)
            assert gain > -1e-9 * (1 + abs(float(answer["numbers"][0]))), f"{-gain} below R's"
        else:
            check_call(step.code.python, {**answer, **step.options}, names)
    except Exception as error:
        is_wanted = refusal and isinstance(error, br.BroomishError)
        return None if is_wanted and re.search(refusal, str(error)) else f"{error!r:.30} {error}"
    return refusal and f"not refused with {refusal!r}"
