"""The steps of pycocotools' `COCOeval`: evaluate, accumulate, summarize."""

from copy import deepcopy
from datetime import datetime
from typing import Any, NoReturn

import numpy as np

from tolok.coco import curves
from tolok.coco.batches import Batch, gathered
from tolok.coco.params import Params
from tolok.coco.records import indexed, read_sides
from tolok.coco.summary import summary
from tolok.common.errors import InputError, listing, quoted

ATTRIBUTES = ("cocoGt", "cocoDt", "params", "evalImgs", "eval", "stats", "_paramsEval", "_batch", "_entries")
LACKING = ("ious", "computeIoU", "computeOks", "evaluateImg", "_prepare", "_gts", "_dts")


def _refuse(name: str) -> NoReturn:
    raise AttributeError(
        f"Tolok's COCOeval has no {quoted(name)}, and would not use one. It has params, evaluate, accumulate,"
        " summarize, stats and eval; a script that needs more needs pycocotools."
    )


class COCOeval:
    """COCO's evaluation of boxes, masks or keypoints, with pycocotools' names and values.

    `cocoGt` and `cocoDt` are `COCO` objects, paths, or what such files hold. They are not changed.
    """

    def __init__(self, cocoGt: Any = None, cocoDt: Any = None, iouType: str = "segm") -> None:
        self.params = Params(iouType)
        self.cocoGt, self.cocoDt = cocoGt, cocoDt
        self.eval: dict[str, Any] = {}
        self.stats: Any = []
        self._paramsEval: Params | None = None
        self._batch: Batch | None = None
        self._entries: list[Any] | None = None
        if cocoGt is not None:
            self.params.imgIds, self.params.catIds = sorted(self.cocoGt.imgs), sorted(self.cocoGt.cats)

    def __init_subclass__(cls) -> None:
        for name in LACKING:
            if hasattr(cls, name):
                _refuse(name)

    def __getattr__(self, name: str) -> NoReturn:
        _refuse(name)

    def __setattr__(self, name: str, value: Any) -> None:
        # A subclass may keep attributes for its own use.
        if name in LACKING or (type(self) is COCOeval and name not in ATTRIBUTES):
            _refuse(name)
        super().__setattr__(name, indexed(value, name) if name in ("cocoGt", "cocoDt") else value)

    @property
    def evalImgs(self) -> list[Any]:
        """An entry for each class, area range and image, to gather from several batches and to put back."""
        if self._entries is None:
            self._entries = self._batch.entries() if self._batch else []
        return self._entries

    @evalImgs.setter
    def evalImgs(self, entries: list[Any]) -> None:
        self._entries = entries

    def evaluate(self) -> None:
        """Read the objects and the detections that `params` select."""
        if self.cocoGt is None or self.cocoDt is None:
            raise InputError("evaluate() needs both cocoGt and cocoDt.")
        if not isinstance(self.params, Params):
            raise InputError("params must be a tolok.coco.Params.")
        self.params.settle()
        self._paramsEval, self._entries, self.eval = deepcopy(self.params), None, {}
        self._batch = Batch(self._paramsEval, *read_sides(self.cocoGt, self.cocoDt, self.params))

    def accumulate(self, p: Params | None = None) -> None:
        """Fill `eval` with the arrays `precision`, `recall` and `scores`."""
        params = p or self.params
        if self._paramsEval is None:
            raise InputError("Call evaluate() before accumulate().")
        if changed := params.differences(self._paramsEval):
            raise InputError(f"The parameters {listing(changed)} changed after evaluate(). Call it again.")
        has_entries = self._batch is None or self._entries is not None
        arrays = curves.accumulate(gathered(self.evalImgs, params) if has_entries else self._batch)  # type: ignore[arg-type]
        date = datetime.now().strftime("%Y-%m-%d %H:%M:%S")
        self.eval = {"params": params, "counts": list(arrays["precision"].shape), "date": date, **arrays}

    def summarize(self) -> None:
        """Print the twelve figures, or the ten of keypoints, and keep them in `stats`."""
        if not self.eval:
            raise InputError("Call accumulate() before summarize().")
        figures, lines = zip(*summary(self.eval, self.params), strict=True)
        print(*lines, sep="\n")
        self.stats = np.array(figures)
