"""Generated calls of the d, p and q functions, against a running R."""

import numpy as np
import pandas as pd
import pytest

import broomish as br
from tests.live.calls import Case, call, compare_family, equals

pytestmark = pytest.mark.live_r


def parameters(rng):
    a, b = 10 ** rng.uniform(-0.3, 3, 2)
    at = rng.normal(0, 3)
    return {
        **dict.fromkeys(("norm", "logis"), (at, a)),
        **dict.fromkeys(("f", "gamma", "beta"), (a, b)),
        **dict.fromkeys(("t", "chisq", "exp", "pois"), (a,)),
        "lnorm": (at, rng.uniform(0.1, 2)),
        "unif": (at, at + a),
        "binom": (int(a), rng.choice([0.5, rng.uniform(), 0.001])),
    }


def distributions(rng):
    name, given = list(parameters(rng).items())[rng.integers(12)]
    lower = bool(rng.integers(2))
    p = np.append(rng.uniform(size=4), 10 ** rng.uniform(-6, -2))
    x = getattr(br, f"q{name}")(p, *given, lower_tail=lower)
    # Far out, where a tail is too small for a double.
    far = np.concatenate([x, np.rint(x[:1] * 300), x[:1] / 300 if name[0] in "cg" else []])
    steps = [
        equals(call(f"d{name}", x, *given), floor=1e-300),
        equals(call(f"d{name}", far, *given, log=True), floor=1e-11),
        equals(call(f"p{name}", x, *given, lower_tail=lower), floor=1e-15),
        equals(call(f"p{name}", far, *given, lower_tail=lower, log_p=True), floor=1e-15),
        equals(call(f"q{name}", p, *given, lower_tail=lower)),
        equals(call(f"q{name}", np.log(p), *given, lower_tail=lower, log_p=True)),
    ]
    if name in ("binom", "pois"):
        steps.append(equals(call(f"q{name}", call(f"p{name}", x, *given), *given)))
    if name in ("t", "f", "chisq", "beta"):
        # R sums these series to 1e-9 in absolute terms, and inverts them by bisection.
        own = {"ncp": rng.uniform(0, 3), "lower_tail": lower}
        # Past this R rounds x / (x + df) to 1, and loses a heavy tail or gives a density of Inf.
        near = np.clip(x, -1e4, 1e4)
        steps += [
            equals(call(f"d{name}", near, *given, ncp=own["ncp"]), floor=1e-8),
            equals(call(f"p{name}", near, *given, **own), floor=1e-8),
            equals(call(f"q{name}", p[:4], *given, **own), tolerance=1e-5),
        ]
    return Case(pd.DataFrame({"unused": [0.0]}), steps)


def test_distributions(tmp_path):
    compare_family(distributions, tmp_path)
