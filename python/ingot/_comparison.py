"""How far ingot's results are from a peer's."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ingot._command import Error
from ingot._peers import Origin
from ingot._ports import Array


@dataclass(frozen=True)
class Tolerance:
    """As `ingot run --tolerance` has it."""

    amount: float
    is_percentage: bool

    @staticmethod
    def parse(given: float | str) -> "Tolerance":
        try:
            amount = float(str(given).removesuffix("%"))
        except ValueError:
            amount = math.nan
        if not 0 <= amount < math.inf:
            raise Error(
                f"a tolerance is a number such as 0.001, or a percentage such as '0.5%', not {given!r}"
            )
        return Tolerance(amount, str(given).endswith("%"))


@dataclass(frozen=True)
class Difference:
    """Of one tensor. Two NaNs agree, and tensors of different shapes are infinitely far apart."""

    name: str
    largest_error: float
    allowed: float

    @property
    def ok(self) -> bool:
        return self.largest_error <= self.allowed

    def __str__(self) -> str:
        return f"{self.name}: the largest error is {self.largest_error:g}, and {self.allowed:g} is allowed"


@dataclass(frozen=True)
class Comparison:
    """It is true if every output of every sample is within the tolerance."""

    peer: str
    outputs: list[Difference]  # in the sample that failed, or else the worst of each over all samples
    sample: int | None = None  # the first that failed
    first_layer: Difference | None = None  # that differs in that sample

    @property
    def ok(self) -> bool:
        return self.sample is None

    def __bool__(self) -> bool:
        return self.ok

    def __str__(self) -> str:
        verdict = f"agrees with {self.peer}" if self else f"differs from {self.peer} on sample {self.sample}"
        lines = [f"ingot {verdict}.", *(f"Output {output}" for output in self.outputs)]
        if not self:
            found = f"First layer that differs: {self.first_layer}"
            lines.append(found if self.first_layer else "No layer that can be compared differs.")
        return "\n".join(lines)

    __repr__ = __str__  # a failed `assert` shows this


def difference(name: str, actual: Array, expected: Array, tolerance: Tolerance | None = None) -> Difference:
    """Without a tolerance, integers must be equal, and floats within what another order of sums explains."""
    tolerance = tolerance or Tolerance(0.01 if expected.dtype.kind == "f" else 0, is_percentage=True)
    own, other = (np.atleast_1d(np.squeeze(array)).astype(np.longdouble) for array in (actual, expected))
    magnitude = float(np.abs(other[np.isfinite(other)]).max(initial=0))
    allowed = tolerance.amount * (magnitude / 100 if tolerance.is_percentage else 1)
    if own.shape != other.shape:
        return Difference(name, math.inf, allowed)
    differs = (own != other) & ~(np.isnan(own) & np.isnan(other))
    errors = np.abs(own[differs] - other[differs])
    return Difference(name, math.inf if np.isnan(errors).any() else float(errors.max(initial=0)), allowed)


def as_in_file(array: Array, origin: Origin) -> Array:
    """Undoes what the importer did to a tensor's layout and type."""
    for order, shape, offset, factor in origin["views"]:
        array = (array.transpose(order) if order else array).reshape(shape)
        if offset != 0 or factor != 1:
            array = (array.astype(np.float32) + offset) * np.float32(factor)
    return array


def first_that_differs(layers: Sequence[Difference]) -> Difference | None:
    """Returns the first that differs by more than rounding, or else the first that differs at all."""
    differing = [layer for layer in layers if layer.largest_error > 0]
    return next((layer for layer in differing if not layer.ok), differing[0] if differing else None)
