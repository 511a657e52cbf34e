import numpy as np
import pandas as pd
import pytest

import broomish as br
from tests.support import refuses


@pytest.mark.parametrize(
    ("index", "names"),
    [
        (range(40), None),
        (range(1, 41), None),
        (range(2, 42), "2"),
        (np.arange(40)[::-1], "39"),
        (list(map(str, range(1, 41))), None),
    ],
)
def test_rownames_appear_unless_the_labels_count_the_rows(d, index, names):
    rows = br.augment(br.lm("y ~ x", d.set_axis(index)))
    assert list(rows.index) == list(index)
    assert (rows[".rownames"].iloc[0] if ".rownames" in rows else None) == names


def test_data_may_be_reordered_filtered_or_renumbered(d):
    d.loc[[2, 5], "x"] = np.nan
    model = br.lm("y ~ x", d)
    for data in (
        d,
        d.iloc[::-1],
        d.dropna(),
        d.head(9),
        d.set_axis(d.index + 1),
        d.dropna().reset_index(),
    ):
        rows = br.augment(model, data=data)
        np.testing.assert_allclose(rows[".fitted"], br.predict(model, data))


def test_other_data_is_refused(d):
    model = br.lm("y ~ x", d)
    with refuses("not the frame that was fitted", "newdata="):
        br.augment(model, data=d.iloc[::-1].reset_index(drop=True))


def test_augmenting_again_replaces_the_old_columns(d):
    first = br.augment(br.lm("y ~ x", d.iloc[3:]), data=d.iloc[3:])
    second = br.augment(br.lm("y ~ k", first), data=first)
    assert list(second) == list(first)
    np.testing.assert_allclose(second[".fitted"], br.fitted(br.lm("y ~ k", first)))


def test_the_generics_are_open():
    class Guess:
        pass

    with refuses("does not support Guess", "FittedModel", "@tidy.register"):
        br.tidy(Guess())

    @br.tidy.register
    def _(x: Guess, size=1):
        return pd.DataFrame({"term": ["guess"] * size})

    assert len(br.tidy(Guess(), size=2)) == 2
