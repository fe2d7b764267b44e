"""A model's inputs and outputs, and the arrays that fit them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ingot._command import Error

Array: TypeAlias = NDArray[Any]
Inputs: TypeAlias = Sequence[ArrayLike] | Mapping[str, ArrayLike]


@dataclass(frozen=True)
class Port:
    """An input or an output. An axis whose length varies has its bound in `shape`."""

    name: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    scale: float  # 0 unless it is quantized
    zero_point: int
    # For each axis that varies: its length is an offset plus the values of some other ports.
    lengths: Sequence[tuple[int, int, Sequence[int]]] = field(repr=False)
    # The least and the most of a port that holds a length. Other ports have the most below 0.
    range: tuple[int, int] = field(repr=False)

    def quantize(self, values: ArrayLike) -> Array:
        """Returns the integers that stand for real values. Those outside the range saturate."""
        if self.scale == 0:
            return np.asarray(values, self.dtype)
        steps = (np.asarray(values, np.float32) / np.float32(self.scale)).astype(np.float64)
        if np.isnan(steps).any():
            raise Error(f"NaN cannot be quantized for '{self.name}'")
        limits = np.iinfo(self.dtype)
        rounded = np.trunc(steps + np.copysign(0.5, steps)) + self.zero_point
        return np.asarray(np.clip(rounded, limits.min, limits.max), self.dtype)

    def dequantize(self, steps: ArrayLike) -> Array:
        """Returns the real values that integers stand for."""
        if self.scale == 0:
            return np.asarray(steps)
        return np.asarray((np.asarray(steps, np.float32) - self.zero_point) * np.float32(self.scale))


def ports_from(descriptions: Sequence[dict[str, Any]]) -> list[Port]:
    return [
        Port(
            own["name"],
            np.dtype(own["dtype"]),
            tuple(own["shape"]),
            own["scale"],
            own["zero_point"],
            own["lengths"],
            own["range"],
        )
        for own in descriptions
    ]


def without_lengths(ports: Sequence[Port]) -> list[Port]:
    return [port for port in ports if port.range[1] < 0]


def _needs(port: Port) -> str:
    varying = [axis for axis, _, _ in port.lengths]
    sizes = (f"up to {size}" if axis in varying else str(size) for axis, size in enumerate(port.shape))
    return f"input '{port.name}' needs {port.dtype}[{','.join(sizes)}]"


def _converted(array: Array, port: Port) -> Array:
    """As in a file, a float may be rounded to a narrower one, but any other value must stay as it is."""
    if port.dtype == np.uint16:  # which NumPy has in place of bfloat16
        raise Error(f"the array holds {array.dtype}, but {_needs(port)}, as the bits of bfloat16")
    is_real = array.dtype.kind == "f"
    # Floats could be a quantized tensor's real values or its steps, and so could bytes of the other sign.
    if array.dtype.kind not in "biuf" or (
        port.scale > 0 and (is_real or array.itemsize == port.dtype.itemsize == 1)
    ):
        advice = "; the input's `quantize` takes floats" if is_real else ""
        raise Error(f"the array holds {array.dtype}, but {_needs(port)}{advice}")
    with np.errstate(all="ignore"):
        kept = array.astype(port.dtype)
    rounds = is_real and port.dtype.kind == "f"
    changed = np.isfinite(kept) != np.isfinite(array) if rounds else kept.astype(np.longdouble) != array
    if changed.any():
        index = int(changed.argmax())
        raise Error(f"element {index} of the array is {array.flat[index]}, but {_needs(port)}")
    return kept


def _fitted(values: ArrayLike, port: Port) -> Array:
    array = np.asarray(values)
    if array.dtype != port.dtype:
        array = _converted(array, port)
    if array.shape == port.shape:
        return array
    shape = list(port.shape)
    if port.lengths and array.ndim == len(shape):
        for axis, _, _ in port.lengths:
            shape[axis] = min(array.shape[axis], shape[axis])
    elif len(port.lengths) == 1:
        axis = port.lengths[0][0]
        shape[axis] = min(array.size * shape[axis] // int(np.prod(shape)), shape[axis])
    # Leaving out a dimension of 1, such as the batch, cannot change the order of the elements.
    if [size for size in array.shape if size != 1] != [size for size in shape if size != 1]:
        raise Error(f"the array has the shape [{','.join(map(str, array.shape))}], but {_needs(port)}")
    return array.reshape(shape)


def arrays_for(ports: Sequence[Port], inputs: Inputs) -> list[Array]:
    """Returns one array for each port, of its type and rank."""
    if not isinstance(inputs, list | tuple):
        if not isinstance(inputs, Mapping):
            raise Error(f"the inputs must be a list or a dict of arrays, not {type(inputs).__name__}")
        names = [port.name for port in ports]
        if sorted(inputs) != sorted(names):
            raise Error(f"the model has the inputs {names}, but the dict has {list(inputs)}")
        inputs = [inputs[name] for name in names]
    if len(inputs) != len(ports):
        raise Error(
            f"the model has the inputs {[port.name for port in ports]}, but the list has {len(inputs)}"
        )
    return list(map(_fitted, inputs, ports))


def lengths_for(ports: Sequence[Port], arrays: Sequence[Array]) -> list[int]:
    """Returns the values of the ports that hold lengths, which follow those of the arrays."""
    axes = [
        (port, axis, array.shape[axis] - offset, holders)
        for port, array in zip(ports, arrays, strict=False)
        for axis, offset, holders in port.lengths
    ]
    values = {holders[0]: length for _, _, length, holders in reversed(axes) if len(holders) == 1}
    for port, axis, length, holders in axes:
        if length != sum(values.get(holder, 0) for holder in holders):
            raise Error(
                f"the length of input '{port.name}' on axis {axis} does not fit the other inputs' lengths"
            )
    lengths = [values.get(index, ports[index].range[1]) for index in range(len(arrays), len(ports))]
    for port, length in zip(ports[len(arrays) :], lengths, strict=True):
        least, most = port.range
        if not least <= length <= most:
            raise Error(
                f"the inputs give '{port.name}' the length {length}, but its bound allows {least} to {most}"
            )
    return lengths


def real_part(port: Port, array: Array, outputs: Sequence[Array]) -> Array:
    """Returns the entries of an output that lie within its lengths."""
    parts = [slice(None)] * array.ndim
    for axis, _, holders in port.lengths:
        parts[axis] = slice(max(outputs[holders[0]].item(), 0))
    return array[tuple(parts)]
