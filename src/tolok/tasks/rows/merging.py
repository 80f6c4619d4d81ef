"""What classification and regression share when they are read in parts."""

from dataclasses import replace
from typing import Any, ClassVar

from tolok.core.tally import Tally
from tolok.tasks.merging import Merger
from tolok.tasks.rows.cases import RowTask
from tolok.tasks.rows.left_out import LeftOut


class RowMerger(Merger):
    """Adds up the rows that were left out."""

    stored: ClassVar[dict[str, type]] = {"left out": LeftOut}

    def merged(self, first: Any, second: Any) -> RowTask:
        return replace(first, left_out=first.left_out + second.left_out)

    def is_sound_task(self, task: Any) -> bool:
        return task.left_out.is_sound()

    def finish(self, tally: Tally) -> None:
        task: Any = tally.task
        task.notes += task.left_out.notes(task.settings)
