"""The model matrix, multiplied out from a design's terms as its rows are asked for."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from broomish.core.arrays import Array
from broomish.formula.design import Block, Part
from broomish.inputs.vector import Vector
from broomish.linalg.matrix import Matrix


@dataclass(eq=False)
class ModelMatrix(Matrix):
    """The columns of some terms, computed from complete predictors."""

    blocks: Sequence[Block]
    predictors: Mapping[str, Vector]
    n_rows: int

    def __post_init__(self) -> None:
        self.width = sum(len(block.names) for block in self.blocks)

    def fill(self, out: Array, rows: slice | Array) -> None:
        start = 0
        for parts, names, _ in self.blocks:
            target = out[start : start + len(names)]
            start += len(names)
            if not parts:
                target[...] = 1
            elif len(parts) == 1 and parts[0].coding is not None:
                self._columns(parts[0], rows, target)
            else:
                crossed = self._columns(parts[0], rows)
                for part in parts[1:]:  # the first variable's columns vary fastest
                    crossed = self._columns(part, rows)[:, None] * crossed
                    crossed = crossed.reshape(-1, out.shape[1])
                target[...] = crossed

    def _columns(self, part: Part, rows: slice | Array, out: Array | None = None) -> Array:
        values = self.predictors[part.label].values[rows]
        if part.coding is None:
            return values.T if values.ndim == 2 else values[None]
        # Any mode but "raise" lets NumPy write straight into `out`.
        return part.coding.table.take(values, axis=1, out=out, mode="clip")
