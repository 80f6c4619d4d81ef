"""A part of a test set in which every row was left out."""

from __future__ import annotations

from typing import Any, ClassVar, NoReturn

from msgspec import Struct
from msgspec.structs import replace

from tolok.common.errors import InputError
from tolok.common.settings import Settings
from tolok.io.inputs import Inputs
from tolok.tasks.rows.cases import RowTask
from tolok.tasks.rows.left_out import LeftOut, NothingLabelled


class Unlabelled(Struct, frozen=True):
    """A part in which no row has a truth.

    It tells nothing of the task, and adds only its count of rows to another part.
    """

    task: ClassVar[None] = None
    bulk: ClassVar[int] = 0

    left_out: LeftOut

    def merged(self, other: Any) -> Any:
        if isinstance(other, Unlabelled):
            return Unlabelled(self.left_out + other.left_out)
        if not isinstance(other.task, RowTask):
            raise InputError("These parts were tallied for different tasks. Tally all alike.")
        return replace(other, task=replace(other.task, left_out=self.left_out + other.task.left_out))

    def checked(self) -> Unlabelled:
        return self

    def evidence(self, inputs: Inputs, settings: Settings) -> NoReturn:
        raise NothingLabelled(self.left_out)
