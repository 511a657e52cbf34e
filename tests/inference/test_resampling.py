import itertools

import numpy as np
import pandas as pd
import pytest

import broomish as br
from tests.support import refuses, warns


@pytest.mark.parametrize("fit", [br.lm, br.rlm, br.glm])
def test_a_replicate_is_a_fit_to_resampled_rows(d, fit):
    options = {"weights": "w", "offset": "k/10"}
    draws = br.bootstrap(fit("y ~ x + flag", data=d, **options), 3, seed=5).replicates
    for rep, rows in enumerate(np.random.default_rng(5).integers(40, size=(3, 40))):
        refit = fit("y ~ x + flag", data=d.iloc[rows], **options)
        np.testing.assert_allclose(draws.loc[rep], br.coef(refit), rtol=1e-8)


def test_a_seed_repeats_the_result_and_a_short_run_is_quiet(d, capsys):
    model = br.lm("y ~ x + k", d)
    for run in (br.bootstrap, lambda m, **options: br.permutation_test(m, "k", **options)):
        first, again, other = (run(model, reps=50, seed=seed) for seed in (1, 1, 2))
        assert first.replicates.equals(again.replicates)
        assert not first.replicates.equals(other.replicates)
    assert capsys.readouterr() == ("", "")


def test_a_lost_reference_level_does_not_shift_the_other_coefficients(d):
    d["g"] = ["a"] + ["b", "c", "c"] * 13
    with warns("could not estimate"):
        draws = br.bootstrap(br.lm("y ~ g + x", d), 50, seed=1).replicates
    assert draws["x"].notna().all()
    assert draws["gb"].isna().equals(draws["(Intercept)"].isna())
    assert 10 < draws["gb"].isna().sum() < 30


def simulate(seed, n):
    """y depends on z alone, but x is correlated with z."""
    rng = np.random.default_rng(seed)
    z = rng.normal(size=n)
    return pd.DataFrame({"z": z, "x": z + rng.normal(size=n), "y": 2 * z + rng.exponential(size=n)})


def test_bootstrap_intervals_cover():
    tables = (
        br.tidy(br.bootstrap(br.lm("y ~ z", simulate(s, 60)), 200, s), conf_level=0.9)
        for s in range(200)
    )
    covered = np.mean([table["conf.low"][1] < 2 < table["conf.high"][1] for table in tables])
    assert abs(covered - 0.9) < 3 * np.sqrt(0.9 * 0.1 / 200)


def test_the_permutation_test_holds_its_size_and_has_power():
    models = [br.lm("y ~ x + z", simulate(seed, 25)) for seed in range(600)]
    p_values = np.array(
        [br.permutation_test(m, "x", 99, seed).p_value for seed, m in enumerate(models)]
    )
    assert abs(np.mean(p_values <= 0.1) - 0.1) < 3 * np.sqrt(0.1 * 0.9 / 600)
    assert br.permutation_test(models[0], "z", 99, 1).p_value == 0.01


def test_the_observed_statistic_is_the_usual_one(d):
    model = br.lm("y ~ x + g + k", d, weights="w - 1")
    assert br.permutation_test(model, "x", 9).statistic == pytest.approx(
        br.tidy(model)["statistic"][1]
    )
    assert br.permutation_test(model, "g", 9).statistic == pytest.approx(
        br.drop1(model, test="F")["F value"]["g"]
    )
    with refuses("Did you mean 'x'?"):
        br.permutation_test(model, "X")


def test_there_need_be_no_stream_for_the_progress_bar(d, monkeypatch):
    monkeypatch.setattr("sys.stderr", None)
    monkeypatch.setattr("tqdm.std.time", itertools.count(step=10).__next__)
    assert len(br.bootstrap(br.lm("y ~ x", d), 99).replicates) == 99
