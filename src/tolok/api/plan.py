"""`tolok.plan`: how large a test set the targets need."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

import numpy as np
from msgspec import Struct
from msgspec.structs import asdict

from tolok.api.arguments import prepare
from tolok.common.forks import fork_safe
from tolok.engine.gate.sizing import Size
from tolok.engine.planning import sizes_for
from tolok.engine.record import FORMAT

if TYPE_CHECKING:
    from tolok.api.keywords import PlanOptions
    from tolok.api.types import Data, FilePath


class Plan(Struct, frozen=True):
    """How large a test set must be. `sizes` holds one `Size` for each target."""

    sizes: list[Size]
    confidence: float

    @property
    def largest(self) -> Size:
        """The size for the target that needs the most cases."""
        return max(self.sizes, key=lambda size: (size.rows or 0, size.needed or 0, size.minimum or 0))

    @property
    def minimum(self) -> int | None:
        """How many cases prove that target if the model makes no error at all."""
        return self.largest.minimum

    @property
    def needed(self) -> int | None:
        """How many cases give an 80% chance of proving that target, if the model is as good as expected."""
        return self.largest.needed

    def to_dict(self) -> dict[str, Any]:
        """The plan as plain data, as `tolok plan --format json` prints it."""
        head = {"format": FORMAT, "minimum": self.minimum, "needed": self.needed, "of": self.largest.of}
        return head | {"confidence": self.confidence, "targets": list(map(asdict, self.sizes))}

    def __str__(self) -> str:
        return "\n\n".join("\n  ".join([size.require, *size.sentences]) for size in self.sizes)


@fork_safe
def plan(
    require: str | Sequence[str] | None = None,
    expect: float | str | Sequence[float | str] | None = None,
    *,
    pilot: Data | None = None,
    truth: Data | None = None,
    config: FilePath | None = None,
    **options: Unpack[PlanOptions],
) -> Plan:
    """Say how many cases it takes to prove each target, before anything is labelled.

    Args:
        require: Targets such as "recall >= 95%"; by default, those in `config`.
        expect: The model's true value as you expect it: one for all targets, or one each.
        pilot: Predictions on a small sample, as for `evaluate`. Only a proportion, such as recall, can be
            planned without one.
        truth: The pilot's truth, if the pilot's own table does not hold it.
        config: A `tolok.toml` to take the targets and settings from.
        **options: Any other keyword of `Options`.
    """
    inputs, settings, _ = prepare(truth, pilot, {"require": require, **options}, config)
    has_pilot = any(each is not None for each in (pilot, truth, options.get("data")))
    expected = [] if expect is None else list(np.atleast_1d(expect))
    return Plan(sizes_for(inputs, settings, expected, has_pilot), settings.confidence)
