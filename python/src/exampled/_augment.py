"""The random crops that a loader can apply to images."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from exampled._extension import native

if TYPE_CHECKING:
    from exampled._native import LoaderHandle


@dataclass(frozen=True)
class RandomResizedCrop:
    """A random box of an image, resized to the feature's shape, for `batches(augment=...)`.

    `area` is the range of the box's share of the image, and `ratio` that of its width over its
    height. With `flip`, half of the crops are mirrored from left to right.
    """

    area: tuple[float, float] = (0.08, 1.0)
    ratio: tuple[float, float] = (3 / 4, 4 / 3)
    flip: bool = False


Augment = Mapping[str, RandomResizedCrop]


def set_crops(loader: LoaderHandle, augment: Augment) -> None:
    if not isinstance(augment, Mapping):
        raise TypeError(f'augment must be like {{"image": RandomResizedCrop()}}, not {augment!r}')
    for name, crop in augment.items():
        if not isinstance(crop, RandomResizedCrop):
            raise TypeError(
                f"augment takes an exampled.RandomResizedCrop for {name!r}, not {crop!r}; "
                "for other transformations, use map"
            )
        area, ratio = _bounds("area", crop.area), _bounds("ratio", crop.ratio)
        native.augment_loader(loader, name, area, ratio, bool(crop.flip))


def _bounds(name: str, given: tuple[float, float]) -> tuple[float, float]:
    try:
        low, high = given
    except (TypeError, ValueError):
        raise TypeError(f"{name} must be a pair, the least and the most, not {given!r}") from None
    return low, high
