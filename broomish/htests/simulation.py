"""P-values from random tables."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy import stats

from broomish.core import limits
from broomish.core.arrays import Array
from broomish.core.checks import check_count
from broomish.core.errors import warn
from broomish.probability.stream import drawing, numpy_generator
from broomish.text.numerals import as_character

_CELLS_AT_ONCE = 2**20


class Simulation(NamedTuple):
    replicates: int
    generator: np.random.Generator

    @classmethod
    def of(cls, B: float, seed: Any) -> Simulation:
        replicates: Any = int(B) if float(B).is_integer() else B  # R's users write 1e5
        check_count("B", replicates)
        limits.REPS.check(replicates, "B")
        with drawing() as stream:
            if seed is None and stream.is_seeded:
                warn("These random tables are not R's, even after set_seed(). Pass seed=.")
        return cls(replicates, numpy_generator(seed))

    @property
    def wording(self) -> str:
        count = as_character(float(self.replicates))
        return f" with simulated p-value\n\t (based on {count} replicates)"

    def p_value(
        self, observed: Array, score: Callable[[Array], Array], expected: Array | None = None
    ) -> float:
        """The share of tables, this one among them, whose cells' scores add up to as much.

        Two-way tables keep their margins. One-way tables are drawn about the `expected` counts.
        """
        limits.RANDOM_CELLS.check(self.replicates * observed.size, "The simulation")
        least, hits = score(observed).sum() * (1 - 1e-13), 1
        batch = max(1, _CELLS_AT_ONCE // observed.size)
        for start in range(0, self.replicates, batch):
            size = min(batch, self.replicates - start)
            scores = score(self._tables(observed.astype(np.int64), expected, size))
            hits += int(np.count_nonzero(scores.reshape(size, -1).sum(axis=1) >= least))
        return hits / (self.replicates + 1)

    def _tables(self, observed: Array, expected: Array | None, size: int) -> Any:
        if observed.ndim == 1 and expected is not None:
            return self.generator.multinomial(observed.sum(), expected / expected.sum(), size)
        limits.TABLE_TOTAL.check(observed.sum(), "The table to simulate")
        margins = observed.sum(axis=1), observed.sum(axis=0)
        return stats.random_table.rvs(*margins, size=size, random_state=self.generator)
