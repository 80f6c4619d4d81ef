"""pycocotools' `COCOeval`, so that a training script switches by one import."""

from tolok.coco.evaluation import COCOeval
from tolok.coco.params import Params

__all__ = ["COCOeval", "Params"]
