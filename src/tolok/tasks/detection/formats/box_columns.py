"""The names that tables give to the columns of a box."""

from collections.abc import Iterable

from tolok.io.columns.roles import plain

# Names are compared without case, spaces or underscores. A layout of None is one that they do not tell.
FOUR_POINTS = "four points"
BOX_COLUMNS = {
    "x1 y1 x2 y2 x3 y3 x4 y4": FOUR_POINTS,
    "x0 y0 x1 y1 x2 y2 x3 y3": FOUR_POINTS,
    "xmin ymin xmax ymax": "xyxy",
    "x1 y1 x2 y2": "xyxy",
    "x0 y0 x1 y1": "xyxy",
    "xtl ytl xbr ybr": "xyxy",
    "left top right bottom": "xyxy",
    **{
        f"{point} {size}": layout
        for point, layout in {
            "left top": "xywh",
            "xmin ymin": "xywh",
            "x1 y1": "xywh",
            "cx cy": "cxcywh",
            "xc yc": "cxcywh",
            "xcenter ycenter": "cxcywh",
            "centerx centery": "cxcywh",
            "x y": None,
        }.items()
        for size in ("w h", "width height")
    },
    "bboxx bboxy bboxwidth bboxheight": "xywh",
    "boxx1 boxy1 boxx2 boxy2": "xyxy",
    "boxxmin boxymin boxxmax boxymax": "xyxy",
    "bbox": None,
    "box": None,
    "boxes": None,
}
ROLES = {
    "image": "imageid image filename file imagename imagepath img path frame id",
    "class": "labelname classname class label labels category categoryname name categoryid classid cls",
    "score": "score scores confidence conf probability prob",
    "width": "imagewidth imgwidth width",
    "height": "imageheight imgheight height",
    "area": "area",
}
HINTS = {"image_id", "file_name", *" ".join([*BOX_COLUMNS, *ROLES.values()]).split()}


def by_spelling(names: Iterable[str]) -> dict[str, str]:
    return {plain(name).replace("_", ""): name for name in names}


def box_columns(spelt: dict[str, str]) -> tuple[list[str], str | None]:
    for names, layout in BOX_COLUMNS.items():
        if all(name in spelt for name in names.split()):
            return [spelt[name] for name in names.split()], layout
    return [], None


def has_box_columns(names: Iterable[str]) -> bool:
    return bool(box_columns(by_spelling(names))[0])
