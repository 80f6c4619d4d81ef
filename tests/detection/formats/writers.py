"""One scene, saved in every format."""

import json

from tests.detection.scenes import NAMES

WIDTH, HEIGHT = 256, 512  # powers of two, so that relative boxes are exact


def corners(box):
    return [box[0], box[1], box[0] + box[2], box[1] + box[3]]


def relative(box):
    return [(box[0] + box[2] / 2) / WIDTH, (box[1] + box[3] / 2) / HEIGHT, box[2] / WIDTH, box[3] / HEIGHT]


def name_of(record):
    return NAMES[record["category_id"] - 1]


def by_image(truth, records):
    for image in truth["images"]:
        yield image["file_name"][:-4], [each for each in records if each["image_id"] == image["id"]]


def save(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def score_of(record):
    return [record["score"]] if "score" in record else []


def lines(fields):
    def write(folder, truth, records):
        for stem, own in by_image(truth, records):
            save(folder / f"{stem}.txt", "".join(" ".join(map(str, fields(each))) + "\n" for each in own))
        return folder

    return write


xyxy = lines(lambda each: [name_of(each), *score_of(each), *corners(each["bbox"])])
xywh = lines(lambda each: [name_of(each), *score_of(each), *each["bbox"]])
cxcywh = lines(lambda each: [name_of(each), *score_of(each), *relative(each["bbox"])])
bare_yolo = lines(lambda each: [each["category_id"] - 1, *relative(each["bbox"]), *score_of(each)])


def yolo(folder, truth, records):
    save(folder / "data.yaml", f"val: images/val\nnames: {NAMES}\n")
    return bare_yolo(folder / "labels/val", truth, records)


def coco(folder, truth, records):
    """Detections get ids of their own for images and classes."""
    shift = 1000 * ("score" in records[0])
    content = {
        "images": [each | {"id": shift + each["id"]} for each in truth["images"]],
        "categories": [each | {"id": shift + each["id"]} for each in truth["categories"]],
        "annotations": [
            each | {key: shift + each[key] for key in ("image_id", "category_id")} for each in records
        ],
    }
    return save(folder / "boxes.json", json.dumps(content))


def tags(**values):
    return "".join(f"<{tag}>{value}</{tag}>" for tag, value in values.items())


def voc(folder, truth, records):
    for stem, own in by_image(truth, records):
        text = tags(filename="stale.jpg", size=tags(width=WIDTH, height=HEIGHT))
        for each in own:
            box = tags(**dict(zip(["xmin", "ymin", "xmax", "ymax"], corners(each["bbox"]), strict=True)))
            part = tags(name="head", bndbox=tags(xmin=1, ymin=1, xmax=2, ymax=2))
            text += tags(object=tags(part=part, name=name_of(each), bndbox=box, score=each.get("score", "")))
        save(folder / f"{stem}.xml", tags(annotation=text))
    return folder


def cvat(folder, truth, records):
    text = tags(meta=tags(task=tags(labels="".join(tags(label=tags(name=name)) for name in NAMES))))
    for stem, own in by_image(truth, records):
        text += f'<image id="0" name="val/{stem}.jpg" width="{WIDTH}" height="{HEIGHT}"><tag label="day"/>'
        for each in own:
            place = 'xtl="{}" ytl="{}" xbr="{}" ybr="{}"'.format(*corners(each["bbox"]))
            score = f'<attribute name="score">{each.get("score", "")}</attribute>'
            text += f'<box label="{name_of(each)}" {place} rotation="0.00">{score}</box>'
        text += "</image>"
    return save(folder / "annotations.xml", '<?xml version="1.0" encoding="utf-8"?>' + tags(annotations=text))


def labelme(folder, truth, records):
    for stem, own in by_image(truth, records):
        shapes = [
            {"label": name_of(each), "shape_type": "rectangle", "score": each.get("score")}
            | {"points": [corners(each["bbox"])[2:], each["bbox"][:2]]}
            for each in own
        ]
        save(
            folder / f"{stem}.json",
            json.dumps({"shapes": shapes, "imageWidth": WIDTH, "imageHeight": HEIGHT}),
        )
    return folder


def table(header, fields, size=()):
    def write(folder, truth, records):
        rows = [header]
        for stem, own in by_image(truth, records):
            cells = [[name_of(each), each.get("score", 1), *fields(*corners(each["bbox"]))] for each in own]
            rows += [",".join(map(str, [f"{stem}.jpg", *row, *size])) for row in cells or [[""] * 6]]
        return save(folder / "boxes.csv", "\n".join(rows))

    return write


open_images = table(
    "ImageID,LabelName,Confidence,XMin,XMax,YMin,YMax",
    lambda left, top, right, bottom: [left / WIDTH, right / WIDTH, top / HEIGHT, bottom / HEIGHT],
)
plain_table = table(
    "filename,class,score,xmin,ymin,xmax,ymax,width,height", lambda *box: box, (WIDTH, HEIGHT)
)


def torchvision(folder, truth, records):
    return [
        {
            "image_id": stem,
            "boxes": [corners(each["bbox"]) for each in own],
            "labels": list(map(name_of, own)),
        }
        | ({"scores": [each["score"] for each in own]} if "score" in records[0] else {})
        for stem, own in by_image(truth, records)
    ]
