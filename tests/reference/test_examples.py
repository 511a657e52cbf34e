"""Worked examples against R's committed answers, from the scripts in examples/."""

import json
from pathlib import Path

import pytest

from tests.reference.calls import check_call, session
from tests.reference.frames import decode

# Which calls warn is tested elsewhere.
pytestmark = pytest.mark.filterwarnings("ignore::broomish.BroomishWarning")


def examples():
    for path in sorted(Path(__file__).with_name("examples").glob("*.json")):
        calls = json.loads(path.read_text(encoding="utf-8"))["calls"]
        starts = [i for i, call in enumerate(calls) if "example" in call]
        for start, end in zip([0, *starts[1:]], [*starts[1:], None]):
            yield pytest.param(calls[start:end][1:], id=f"{path.stem}: {calls[start]['python']}")


@pytest.mark.parametrize("calls", list(examples()))
def test_example_agrees_with_r(calls):
    names, failures = session(), []
    for call in calls:
        if "frame" in call:
            names[call["python"]] = decode(call["frame"])
        elif "statement" in call:
            exec(call["python"], names)
        else:
            try:
                check_call(call["python"], call, names)
            except AssertionError as error:
                failures.append(f"{call['python']}: {error}")
    assert not failures, "\n".join(failures)
