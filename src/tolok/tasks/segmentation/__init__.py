"""Semantic segmentation: a class for each pixel, scored as MMSegmentation scores it.

inputs -> `formats` -> `counts` (pixels by image, true value and predicted value) -> `labels` -> `metrics`
"""

from tolok.tasks.segmentation.formats.recognise import claims, detect

__all__ = ["claims", "detect"]
