"""Masks and keypoints beside ultrafast-pycocotools and hotcoco: python -m benchmarks.geometries"""

from benchmarks.detection import FAST_PEERS, folder, from_files, from_loaded
from benchmarks.harness import main, scaled
from benchmarks.scenes import make_job, write_json
from benchmarks.shaped_scenes import as_shaped_coco

# What is scored, the classes and the objects of COCO's validation set, and the goals: loaded, and from files.
JOBS = {"segm": ("masks", 80, 37_000, 2, 1.3), "keypoints": ("poses", 1, 11_000, 2, 1)}


def written(iou_type):
    _, classes, objects, *_ = JOBS[iou_type]
    job = make_job(scaled(5000), classes, scaled(objects), scaled(100_000))
    return write_json(as_shaped_coco(job, iou_type), folder(iou_type))


def rows():
    for iou_type, (noun, _, _, loaded_goal, files_goal) in JOBS.items():
        work, paths = f"5,000 images, 100,000 {noun}", written(iou_type)
        yield from_loaded(work, paths, FAST_PEERS, loaded_goal, iou_type)
        yield from_files(work, paths, FAST_PEERS, files_goal, iou_type)


if __name__ == "__main__":
    main(rows)
