"""boot, cross-validation, infer, splits and best subsets: what R's answers do not cover."""

import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import broomish as br
from broomish.resampling import replicates
from tests.support import refuses, warns


@pytest.fixture
def d(d):
    return d.assign(flag=br.factor(d["flag"]))


def mean_of_y(d, i):
    return d["y"].iloc[i].mean()


def null(d):
    return br.specify(d, "y ~ flag").hypothesize("independence")


@pytest.mark.parametrize(
    ("call", "fragments"),
    [
        (lambda d: br.boot(d, lambda d: 1, 9), ["function of the data, the positions"]),
        (lambda d: br.boot(d, lambda d, i: "a", 9), ["must give numbers"]),
        (lambda d: br.boot(d, lambda d, i: np.unique(i), 9), ["same quantities", "strata="]),
        (lambda d: br.boot_ci(br.boot(d, lambda d, i: 1, 9)), ["same in every resample"]),
        (lambda d: br.boot_ci(br.boot(d, mean_of_y, 9), index=0), ["counted from 1"]),
        (lambda d: br.boot_ci(br.boot(d, mean_of_y, 9), type="stud"), ["'stud' is not supported"]),
        (lambda d: br.cv_glm(d[::-1], br.lm("y ~ x", d)), ["rows that the model was fitted to"]),
        (lambda d: br.cv_glm(d, br.lm("y ~ x", d, subset="k > 9")), ["outside subset"]),
        (lambda d: br.cv_glm(d, br.lm("y ~ x", d), K=1), ["from 2"]),
        (lambda d: br.specify(d, "log(y) ~ x"), ["plain columns"]),
        (lambda d: br.specify(d, response="k", success=1), ["br.factor()"]),
        (lambda d: br.specify(d, "y ~ x").hypothesize("point", mu=1), ["need none"]),
        (lambda d: br.specify(d, response="flag").hypothesize("point", p=0.5), ["success="]),
        (lambda d: br.specify(d, "y ~ x").generate(9, "permute"), ["without hypothesize()"]),
        (lambda d: null(d).generate(9, "bootstrap"), ["does not simulate", "'permute'"]),
        (lambda d: null(d).calculate("slope"), ["does not suit y ~ flag"]),
        (lambda d: null(d).calculate("t", order=["a", "b"]), ["'FALSE', 'TRUE'"]),
        (lambda d: br.observe(d, response="y", stat="t"), ["needs a null value"]),
        (lambda d: br.get_p_value(br.observe(d, response="y"), 1, "less"), ["generate()"]),
        (lambda d: br.get_p_value({"stat": [1, np.nan]}, 1, "less"), ["NaN", "dropna()"]),
        (lambda d: br.get_p_value({"stat": [1, 2]}, [1, 2], "less"), ["one number"]),
        (lambda d: br.shade_p_value(1, "less"), ["visualize() first"]),
        (lambda d: br.vfold_cv(d, v=41), ["too few rows"]),
        (lambda d: br.initial_split(d, strata="gg"), ["Did you mean 'g'"]),
        (lambda d: br.sens(d, "g", "g"), ["must be a factor"]),
        (lambda d: br.accuracy(d, "flag", "g"), ["must hold the classes"]),
        (
            lambda d: br.roc_auc(d.assign(**{".pred_TRUE": 0.5}), "flag", ".pred_TRUE"),
            ["event_level"],
        ),
        (lambda d: br.regsubsets("y ~ x + I(2 * x)", d), ["'I(2 * x)'", "combinations"]),
        (lambda d: br.regsubsets("y ~ poly(x, 9) * poly(k, 4)", d), ["more rows than columns"]),
        (
            lambda d: br.regsubsets("y ~ factor(k)", {"y": range(100), "k": [*range(50)] * 2}),
            ["limit of 40"],
        ),
        (lambda d: br.coef(br.regsubsets("y ~ x + k", d)), ["no model None"]),
        (lambda d: br.plot(d), ["roc_curve()", "scatter_matrix"]),
    ],
)
def test_refusals(d, call, fragments):
    with refuses(*fragments):
        call(d)


def test_a_statistic_cannot_change_the_users_data(d):
    def spoil(own, i):
        own["y"] = 0.0
        return 1

    before = d.copy()
    br.boot(d, spoil, 2)
    pd.testing.assert_frame_equal(d, before)


def test_bca_with_few_resamples_takes_the_jackknifes_acceleration(d):
    br.set_seed(1)
    b = br.boot(d, mean_of_y, 39)
    gaps, z0 = d["y"] - d["y"].mean(), stats.norm.ppf(np.mean(b.t < b.t0))
    a, z = (gaps**3).sum() / 6 / (gaps**2).sum() ** 1.5, z0 + stats.norm.ppf([0.1, 0.9])
    ranks = br.boot_ci(b, conf=0.8, type="bca").bca[0, 1:3]
    np.testing.assert_allclose(ranks, 40 * stats.norm.cdf(z0 + z / (1 - a * z)), atol=0.005)


@pytest.mark.parametrize(
    "right", ["poly(x, 3) + g", "scale(x):k", "ns(x, 3)", "I((x - mean(x))^2)", "log(x) * flag"]
)
def test_leaving_one_out_by_leverages_is_only_done_where_it_is_exact(d, right):
    model = br.glm(f"y ~ {right}", data=d)
    refitted = br.cv_glm(d, model, lambda y, p: np.mean((y - p) ** 2))
    np.testing.assert_allclose(br.cv_glm(d, model).delta, refitted.delta)


def test_replicates_too_many_to_keep_are_drawn_again_the_same(d, monkeypatch):
    def run():
        br.set_seed(1)
        generated = null(d).generate(300)
        between = br.runif(1).tolist()
        return [*between, *generated.calculate("t", [True, False])["stat"], *br.runif(1)]

    kept = run()
    monkeypatch.setattr(replicates, "_MOST_KEPT", 0)
    assert run() == kept


def test_a_permutation_that_ties_with_the_data_counts_on_both_sides():
    d = {"y": [0.1, 0.2, 0.7, 0.3, 0.6, 0.1], "g": [*"aaabbb"]}
    specified, order = br.specify(d, "y ~ g").hypothesize("independence"), ["a", "b"]
    br.set_seed(1)
    simulated = specified.generate(500).calculate("diff in means", order)
    p = br.get_p_value(simulated, specified.calculate("diff in means", order), "less")
    assert p["p_value"].item() == (simulated["stat"].round(9) <= 0).mean()


def test_infer_warns_of_what_it_assumed(d):
    with warns("Give order="):
        null(d).calculate("diff in means")
    with warns("Removed 1 rows"):
        br.specify(d.assign(x=d["x"].mask(d.index == 0)), "y ~ x")
    with warns("likely under 1.5"):
        br.get_p_value({"stat": [1, 2]}, 5, "greater")


def test_a_logistic_fit_models_the_success(d):
    first, second = (br.specify(d, "flag ~ x", success=own).fit() for own in (False, True))
    np.testing.assert_allclose(first["estimate"], -second["estimate"])


def test_a_split_keeps_the_data_as_it_was(d):
    split, before = br.initial_split(d), d.copy()
    d["y"] = 0.0
    pd.testing.assert_frame_equal(
        pd.concat([split.training(), split.testing()]).sort_index(), before
    )


@pytest.mark.parametrize("seed", range(5))
def test_branch_and_bound_finds_what_trying_everything_does(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(20, 9)) + seed * rng.normal(size=(20, 1))
    d = pd.DataFrame(x).add_prefix("x").assign(y=x[:, 0] - x[:, 1] + rng.normal(size=20))
    found = br.summary(br.regsubsets("y ~ .", d, nbest=3, nvmax=6, force_in="x8", force_out=3)).rss

    def rss(columns):
        return np.linalg.lstsq(np.c_[np.ones(20), x[:, [8, *columns]]], d["y"], rcond=None)[1][0]

    free = [0, 1, 3, 4, 5, 6, 7]
    expected = [sorted(map(rss, itertools.combinations(free, k)))[:3] for k in range(1, 6)]
    np.testing.assert_allclose(found, np.ravel(expected))


def test_the_shades_cover_the_tails_and_the_interval():
    (ax,) = br.visualize(simulated := {"stat": np.arange(101.0)}, bins=10).axes
    br.shade_p_value(90, "two-sided")
    br.shade_confidence_interval(br.get_ci(simulated, 0.5), ax=ax)
    spans = [
        own.get_window_extent().transformed(ax.transData.inverted()) for own in ax.patches[10:]
    ]
    edges = [spans[0].x1, spans[1].x0, *spans[2].intervalx]
    np.testing.assert_allclose(edges, [11, 90, 25, 75], atol=0.01)


def test_each_picture_shows_its_numbers(d):
    subsets = br.regsubsets("y ~ x + k + w", d)
    shown = ~np.ma.getmaskarray(br.plot(subsets, scale="adjr2").axes[0].images[0].get_array())
    table = br.tidy(subsets).sort_values("adj.r.squared", ascending=False)
    np.testing.assert_array_equal(shown, table.iloc[:, :4])
    curve = br.roc_curve(d, "flag", "x")
    np.testing.assert_array_equal(br.plot(curve).axes[0].lines[0].get_ydata(), curve["sensitivity"])
    matrix = br.conf_mat(d.assign(guess=d["x"] > 25), "flag", "guess")
    assert [int(t.get_text()) for t in br.plot(matrix).axes[0].texts] == list(
        matrix.table.to_numpy().flat
    )
    b = br.boot(d, mean_of_y, 30)
    assert sum(bar.get_height() for bar in br.plot(b).axes[0].patches) == 30


@pytest.mark.parametrize(
    "statistic", [lambda d, i: d["y"][i].mean(), lambda d, i: d.loc[i, "y"].mean()]
)
def test_boots_positions_are_labels_too(d, statistic):
    def replicates(own):
        br.set_seed(1)
        return br.boot(d.sort_values("x"), own, 5).t

    np.testing.assert_array_equal(replicates(statistic), replicates(mean_of_y))


def test_each_resample_starts_from_the_same_data(d):
    def add_one(own, i):
        own["y"] += 1
        return own["y"].iloc[0]

    assert set(br.boot(d, add_one, 3).t.flat) == {d["y"].iloc[0] + 1}


def test_a_huge_replicate_makes_no_ties():
    assert br.get_p_value({"stat": [1, 2, 3, 1e16]}, 100, "greater")["p_value"].item() == 0.25


def test_a_constant_resample_has_no_t():
    br.set_seed(1)
    specified = br.specify({"y": [0.1] * 6 + [0.7]}, response="y").hypothesize("point", mu=0.03)
    with warns("statistics are NaN"):
        assert specified.generate(50).calculate("t")["stat"].abs().max() < 100


def test_bca_of_a_statistic_that_no_row_moves_is_refused():
    br.set_seed(1)
    b = br.boot(np.repeat([1.0, 2, 3, 4, 5], [40, 8, 5, 7, 40]), lambda x, i: np.median(x[i]), 90)
    with refuses("No row moves"):
        br.boot_ci(b, type="bca")


def test_missing_keys_make_groups():
    d = pd.DataFrame(
        {"a": ["x", "x", None, None], "b": [1, 1, 1, 2], "y": 1.0, "guess": [1, 1, 2, 4]}
    )
    assert len(br.slice_sample(d.groupby(["a", "b"]))) == 3
    assert br.mae(d.groupby(["a", "b"]), "y", "guess")[".estimate"].tolist() == [0, 1, 3]


def test_replicates_pickle(d):
    generated = null(d).generate(5)
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(generated)).table, generated.table)
