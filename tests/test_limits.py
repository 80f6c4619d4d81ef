"""Each stated limit, at its real size, in a process with a cap on memory and time."""

import gzip
import json
import struct
import subprocess
import sys
import zlib

import pytest
import xlsxwriter

pytest.importorskip("resource")

MEMORY, SECONDS = 3 << 30, 120
CAPPED = (
    f"import resource; resource.setrlimit(resource.RLIMIT_DATA, ({MEMORY}, {MEMORY}));"
    "import os; os.environ['POLARS_MAX_THREADS'] = '2'; from tolok.cli import main; main()"
)
BOXES = '{"images":[{"id":1}],"categories":[{"id":1,"name":"a"}],"annotations":[%s]}'
BOX = '{"image_id":1,"category_id":1,"bbox":[1,1,5,5],"score":1}'
ENTITIES = "".join(f'<!ENTITY e{at + 1} "{f"&e{at};" * 10}">' for at in range(12))


def ids_as_labels(rows):
    return "truth,pred\n" + "".join(f"case{at},case{at + 1}\n" for at in range(rows))


def far_corner(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["truth", "pred"])
        sheet.write(1_048_575, 16_383, 1)


def hollow_png(side):
    """The header of a grey picture of 16 bits, and no pixels."""
    chunks = b"IHDR" + struct.pack(">IIB4x", side, side, 16), b"IDAT", b"IEND"
    framed = ((len(each) - 4).to_bytes(4) + each + zlib.crc32(each).to_bytes(4) for each in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)


def hollow_tiff(side, pages=1):
    tags = {256: side, 257: side, 258: 8, 262: 1, 273: 8, 279: 1}
    page = struct.pack("<H", len(tags)) + b"".join(struct.pack("<HHII", tag, 4, 1, tags[tag]) for tag in tags)
    starts = range(8, 8 + pages * (len(page) + 4), len(page) + 4)
    return b"II*\0" + b"".join(struct.pack("<I", start) + page for start in starts) + bytes(4)


def hollow_gif(side, frames):
    """A large canvas, and frames of one pixel."""
    frame = b"," + struct.pack("<4HB", 0, 0, 1, 1, 0) + b"\2\2D\1\0"
    return b"GIF89a" + struct.pack("<HH3x", side, side) + frame * frames + b";"


def wide_triangles(count, width):
    image, record = {"id": 1, "width": width, "height": 9}, {"image_id": 1, "category_id": 1, "score": 1}
    triangle = record | {"segmentation": [[0, 0, width, 0, width, 9]]}
    return json.dumps({"images": [image], "annotations": [triangle] * count})


CASES = {
    "pixels of a PNG": ("p.png --truth p.png", {"p.png": lambda: hollow_png(60_000)}, "150,000,000"),
    "pixels of a TIFF": ("p.tif --truth p.tif", {"p.tif": lambda: hollow_tiff(12_500)}, "150,000,000"),
    "pages": ("p.tif --truth p.tif", {"p.tif": lambda: hollow_tiff(1, 20_000)}, "10,000 pages"),
    "pixels of pages": ("p.tif --truth p.tif", {"p.tif": lambda: hollow_tiff(9000, 25)}, "2,000,000,000"),
    "pixels of frames": ("p.gif --truth p.gif", {"p.gif": lambda: hollow_gif(9000, 25)}, "2,000,000,000"),
    "polygons in all": (
        "p.json --truth p.json --iou-type segm",
        {"p.json": lambda: wide_triangles(10_000, 4_000_000)},
        "500,000,000",
    ),
    "decompressed boxes": (
        "p.json.gz --truth t.json",
        {
            "p.json.gz": lambda: gzip.compress(b"[") + gzip.compress(f"{BOX},".encode() * 300_000) * 300,
            "t.json": lambda: BOXES % BOX,
        },
        "4 GiB",
    ),
    "classes": ("p.csv", {"p.csv": lambda: ids_as_labels(1_000_000)}, "100,000"),
    "slices": (
        "p.csv --by who",
        {"p.csv": lambda: "truth,pred,who\n" + "".join(f"{at % 2},1,u{at}\n" for at in range(300_000))},
        "20,000",
    ),
    "columns": ("p.csv", {"p.csv": lambda: ("truth,pred" + ",c" * 300_000 + "\n") * 3}, "100,000"),
    "decompressed size": (
        "p.csv.gz",
        {"p.csv.gz": lambda: gzip.compress(b"1,1\n" * (1 << 22), mtime=0) * 320},
        "GiB",
    ),
    "sheet": ("p.xlsx", {"p.xlsx": far_corner}, "cells"),
    "nested JSON": ("p.json", {"p.json": lambda: "[" * 1_000_000 + "]" * 1_000_000}, "p.json"),
    "nested JSON Lines": (
        "p.jsonl",
        {"p.jsonl": lambda: '{"truth":' + "[" * 99_999 + "]" * 99_999 + "}"},
        "p.jsonl",
    ),
    "nested COCO": (
        "p.json --truth t.json",
        {"p.json": lambda: f"[{BOX}]", "t.json": lambda: BOXES % ('{"segmentation":' + "[" * 999_999)},
        "t.json",
    ),
    "nested TOML": (
        "p.csv --config c.toml",
        {"c.toml": lambda: "by = " + "[" * 99_999 + "]" * 99_999},
        "c.toml",
    ),
    "XML entities": (
        "p.json --truth t.xml",
        {
            "p.json": lambda: f"[{BOX}]",
            "t.xml": lambda: f'<!DOCTYPE a [<!ENTITY e0 "ha">{ENTITIES}]><annotation>&e12;</annotation>',
        },
        "t.xml",
    ),
    "boxes in one image": (
        "p.json --truth t.json --protocol voc",
        {
            "p.json": lambda: f"[{','.join([BOX] * 50_000)}]",
            "t.json": lambda: BOXES % ",".join([BOX] * 50_000),
        },
        "limit",
    ),
}


def capped_eval(arguments, files, folder):
    for name, make in files.items():
        content = make(folder / name) if name.endswith(".xlsx") else make()
        if content is not None:
            (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    command = [sys.executable, "-c", CAPPED, "eval", *arguments.split()]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=SECONDS)


@pytest.mark.parametrize("name", CASES)
def test_input_past_a_limit_is_refused(name, tmp_path):
    arguments, files, words = CASES[name]
    done = capped_eval(arguments, files, tmp_path)
    assert done.returncode == 2, done.stderr[-500:]
    assert words in done.stderr
    assert "Traceback" not in done.stderr


def test_many_classes_within_the_limit_build_no_square_matrix(tmp_path):
    done = capped_eval(
        "p.csv --output r.html --output r.json", {"p.csv": lambda: ids_as_labels(90_000)}, tmp_path
    )
    assert done.returncode == 0, done.stderr[-500:]


def test_many_labels_build_no_dense_matrix(tmp_path):
    done = capped_eval("p.csv --task multilabel", {"p.csv": lambda: ids_as_labels(90_000)}, tmp_path)
    assert done.returncode == 0, done.stderr[-500:]
