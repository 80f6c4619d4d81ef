"""What classification and regression share when they are read in parts."""

from typing import Any

from msgspec.structs import replace

from tolok.core.layout import Layout
from tolok.core.merging import Merger
from tolok.tasks.rows.cases import RowTask
from tolok.tasks.rows.left_out import LeftOut

LEFT_OUT = Layout(
    "left out",
    LeftOut,
    {"unlabelled": int, "ignored": int, "by": dict[str, dict[str, int] | None]},
    lambda left_out, extent: left_out.is_sound(),
)
ROW_TASK: dict[str, object] = {"name": str, "notes": list[str], "left_out": LEFT_OUT}


class RowMerger(Merger):
    """Adds up the rows that were left out."""

    def merged(self, first: Any, second: Any) -> RowTask:
        return replace(first, left_out=first.left_out + second.left_out)
