"""Arrays to PyTorch's tensors. PyTorch is imported by the first conversion, and no sooner."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from numpy.typing import NDArray

Conversion = Callable[[Any], Any]


def is_tensor(value: object) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def mover(device: Any, non_blocking: bool) -> Conversion:
    """A function that gives numbers as a tensor on the device, and anything else as it is."""
    device = _import_torch().device(device)  # It refuses a dtype, which would spoil the indices.
    return _converter(
        lambda tensor: tensor.to(device, non_blocking=non_blocking), device.type != "cpu"
    )


def pinner() -> Conversion:
    """As `mover`, to pinned memory. Where there is no GPU to copy to, no memory can be pinned, and
    the tensors stay in ordinary memory, so that the same program runs."""
    torch = _import_torch()
    if not any(
        hasattr(torch, name) and getattr(torch, name).is_available() for name in ("cuda", "xpu")
    ):
        return mover("cpu", non_blocking=False)
    return _converter(lambda tensor: tensor.pin_memory() if tensor.is_cpu else tensor, True)


def dtype_name(dtype: object) -> str:
    """NumPy's name for a type of numbers, which may be NumPy's or PyTorch's."""
    return str(dtype).removeprefix("torch.")


def indexable(tensor: Any) -> Any:
    """A view that can be assigned to by index, which PyTorch's wider unsigned types cannot."""
    name = dtype_name(tensor.dtype)
    is_wide_unsigned = name in ("uint16", "uint32", "uint64")
    return tensor.view(getattr(_import_torch(), name[1:])) if is_wide_unsigned else tensor


def _import_torch() -> Any:
    return import_module("torch")


def _converter(finish: Conversion, finish_copies: bool) -> Conversion:
    def convert(value: Any) -> Any:
        if isinstance(value, (np.ndarray, np.generic)) and value.dtype.kind not in "OSUT":
            return finish(_tensor_of(np.asarray(value), is_only_read=finish_copies))
        return finish(value) if is_tensor(value) else value

    return convert


def _tensor_of(array: NDArray[Any], is_only_read: bool) -> Any:
    """Shares the array's memory, unless PyTorch cannot address it, or might write to an array that
    is read-only. The client's arrays are read-only, and may be unaligned."""
    torch, dtype = _import_torch(), array.dtype
    if dtype.isbuiltin == 2:  # Such as bfloat16 from ml_dtypes, which PyTorch has by that name.
        bits = _tensor_of(array.view(f"i{dtype.itemsize}"), is_only_read)
        return bits.view(getattr(torch, dtype.name))
    has_plain_strides = all(each >= 0 and each % dtype.itemsize == 0 for each in array.strides)
    is_addressable = array.flags.aligned and dtype.isnative and has_plain_strides
    if not is_addressable or not (array.flags.writeable or is_only_read):
        array = array.astype(dtype.newbyteorder("="), order="C")
    return torch.from_numpy(array if array.flags.writeable else _marked_writable(array))


def _marked_writable(array: NDArray[Any]) -> NDArray[Any]:
    """The same memory, of which PyTorch gives no warning. Nothing may write to it."""
    interface = {**array.__array_interface__, "data": (array.ctypes.data, False)}
    return np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))
