"""The models and populations on which the error rates are measured, by family."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from benchmarks import dependent
from benchmarks.label_maps import label_maps
from benchmarks.populations import (
    binary,
    demand,
    detection,
    false_alarms,
    federated,
    graded,
    grades,
    impostors,
    multiclass,
    multilabel,
    one_relevant,
    pooled,
    ranking,
    regressed,
    regression,
    served,
)
from benchmarks.real_populations import SOURCES, real
from benchmarks.sentences import tagged


@dataclass(frozen=True)
class Scenario:
    name: str
    population: Callable
    metrics: str
    moderate: bool = False  # held to the goal for width
    effort: float = 1.0  # its share of the usual number of test sets


def scenario(name, metrics, population, *arguments, moderate=False, effort=1.0, **options):
    def make(rng):
        return population(rng, *arguments, **options)

    return Scenario(name, make, metrics, moderate, effort)


moderate = partial(scenario, moderate=True)


SCORED = "f1 mcc roc_auc average_precision log_loss brier"
RANKED = "f1 roc_auc average_precision"
AVERAGED = "balanced_accuracy macro_f1 weighted_f1 kappa macro_roc_auc macro_average_precision"
ERRORS = "mae rmse r2 bias"
SIZED = "mae rmse median_ae"
UNITS = "accuracy f1 roc_auc"
LABEL_SETS = "micro_f1 macro_f1 micro_mcc macro_recall micro_roc_auc micro_average_precision"
PAIRED = "accuracy f1 roc_auc log_loss"
SCORES = "roc_auc average_precision log_loss"
POINTS = "recall@fpr=1% recall@fpr=10% precision@recall=90% recall@precision=90%"
TOPS = "precision@top=5% recall@top=30% lift@top=10%"
KAPPAS = "linear_kappa quadratic_kappa"
GAPS = "gap(recall,kind) ratio(selection_rate,kind)"
FORECASTS = "wape smape rmsle pinball@0.9 pinball@0.99 within@5 interval_coverage interval_width"
MAPS = "miou iou[1] dice[1] pixel_accuracy image_dice"
LISTS = "ndcg@10 mrr recall@10"
ENTITIES = "micro_f1 macro_f1 precision[PER] recall[PER] precision[MISC] recall[MISC]"

FAMILIES = {
    "binary": [
        moderate("AUC 0.85", f"{SCORED} kappa balanced_accuracy", binary, 0.85),
        scenario("AUC 0.98", f"{SCORED} fbeta@2", binary, 0.98),
        scenario("AUC 0.9995, 99% accurate", f"{SCORED} ece", binary, 0.9995),
        scenario("1% of labels wrong", f"{RANKED} log_loss", binary, 0.9999, noise=0.01),
        scenario("calibrated", "ece ece@50", binary, 0.85),
        moderate("overconfident", "log_loss brier ece", binary, 0.85, sharpness=3),
        scenario("5% positive", f"{RANKED} mcc kappa", binary, 0.9, prevalence=0.05),
        scenario("1% positive", f"{RANKED} mcc", binary, 0.95, prevalence=0.01),
        scenario("0.3% of negatives outrank every positive", "average_precision", impostors, 0.003),
    ],
    "graded": [
        moderate("80% pass", "mean", graded, "80% pass"),
        moderate("80% pass, 2 to 8 samples", "mean pass@2 pass_all@2", graded, "80% pass", 8),
        scenario("98% pass, 2 to 8 samples", "mean pass@2 pass_all@2", graded, "98% pass", 8),
        moderate("fractions", "mean median quantile@0.1", graded, "fractions"),
        moderate("1 to 5", "mean pass_rate@4", graded, "1 to 5", 3),
        scenario("lognormal latency", "mean median quantile@0.95", graded, "latency"),
        scenario("the same, 2 to 8 samples", "mean median quantile@0.95", graded, "latency", 8),
        scenario("skewed rewards", "mean", graded, "rewards"),
        moderate("paired: 80% pass, 2 to 8 samples", "mean pass@2", graded, "80% pass", 8, baseline=True),
        scenario("paired: 1 to 5", "mean", graded, "1 to 5", baseline=True),
        scenario("paired: latency", "mean quantile@0.95", graded, "latency", baseline=True, effort=0.1),
    ],
    "classes": [
        moderate("4 classes", AVERAGED, multiclass, 4, 1.8),
        scenario("4 classes, 99% accurate", AVERAGED, multiclass, 4, 3.8),
        scenario("20 classes, long tail", AVERAGED, multiclass, 20, 2.5, tail=1, effort=0.5),
        scenario("100 classes", "balanced_accuracy macro_f1", multiclass, 100, 2.8, effort=0.25),
        moderate("5 labels per row", "micro_f1 macro_f1 micro_roc_auc", multilabel, 1, effort=0.5),
    ],
    "regression": [
        moderate("normal errors", f"{ERRORS} mape median_ae", regression, "normal"),
        moderate("normal errors, small", "r2", regression, "normal", scale=0.1),
        scenario("skewed truth", "r2", regression, "normal", skewed_truth=True),
        scenario("exponential errors", ERRORS, regression, "skewed"),
        scenario("lognormal errors", "mae rmse bias mape", regression, "lognormal"),
        scenario("Student's t errors, 3 degrees", "mae rmse r2", regression, "t3"),
        scenario("errors of uneven spread *", "mae rmse r2", regression, "uneven", effort=0.5),
        scenario("whole-number errors", "mae median_ae", regression, "whole"),
        scenario("1% of errors ten times as large", "mae rmse", regression, "outliers"),
    ],
    "real": [
        *(scenario(name, "mae rmse r2", real, name, effort=0.5) for name in SOURCES),
        *(scenario(f"{name}, paired", "mae rmse", real, name, baseline=True, effort=0.5) for name in SOURCES),
    ],
    "caps": [
        scenario("1% of errors ten times as large", "mae@cap=2 rmse@cap=2", regression, "outliers"),
        scenario("lognormal errors", "mae@cap=3 mse@cap=3 mape@cap=0.3", regression, "lognormal"),
        scenario("overconfident", "log_loss@cap=5", binary, 0.85, sharpness=3),
        *(
            scenario(name, f"rmse@cap={cap}", real, name)
            for name, cap in (("diamonds", 5000), ("wages", 1500), ("medical costs", 2000), ("flights", 60))
        ),
    ],
    "operating points": [
        scenario("AUC 0.85", f"{POINTS} {TOPS} ks gini", binary, 0.85, effort=0.5),
        scenario("AUC 0.98", f"{POINTS} {TOPS} ks", binary, 0.98, effort=0.5),
        scenario(
            "AUC 0.6", "recall@fpr=10% precision@recall=50% recall@precision=50% ks", binary, 0.6, effort=0.5
        ),
        scenario("5% positive", f"{POINTS} {TOPS} ks", binary, 0.95, prevalence=0.05, effort=0.5),
        scenario("1% of labels wrong *", f"{POINTS} ks", binary, 0.995, noise=0.01, effort=0.5),
        scenario("unequal groups", f"{POINTS} {TOPS} ks", binary, 0.9, units="unequal groups", effort=0.25),
        scenario("weights", f"{POINTS} {TOPS} ks", binary, 0.9, units="weights", effort=0.25),
        scenario("paired", f"{POINTS} {TOPS} ks", binary, 0.9, baseline=0.92, effort=0.25),
        scenario("a detector", "precision@recall=50% recall@precision=70%", detection, 3, effort=0.25),
    ],
    "labels and gaps": [
        scenario("10 classes", "accuracy@3 selection_rate[1]", multiclass, 10, 1.5, effort=0.5),
        scenario("grades", KAPPAS, grades, 0.5, effort=0.5),
        scenario("grades, 1% wild", KAPPAS, grades, 0.15, 0.01, effort=0.5),
        scenario("2 kinds, 90% and 80% right", GAPS, served, [0.9, 0.8], effort=0.25),
        scenario("a kind of 10%", GAPS, served, [0.9, 0.8], [0.9, 0.1], effort=0.25),
        scenario("8 kinds, all alike", GAPS, served, [0.85] * 8, effort=0.25),
        scenario("8 kinds, one far worse", GAPS, served, [0.9] * 7 + [0.5], effort=0.25),
    ],
    "forecasts": [
        scenario("like products", FORECASTS, demand, 0.3, effort=0.5),
        scenario("very unequal products", FORECASTS, demand, 1.2, effort=0.5),
        scenario("series of 10 rows", "mase mase@2 wape", demand, 1.0, 10, effort=0.25),
        scenario("paired", "wape smape pinball@0.9 within@5", demand, 1.0, baseline=True, effort=0.25),
    ],
    "groups": [
        moderate("10 rows each", UNITS, binary, 0.85, units="groups", effort=0.5),
        scenario("10 rows each, 99% accurate", UNITS, binary, 0.9995, units="groups", effort=0.5),
        moderate("unequal", UNITS, binary, 0.85, units="unequal groups"),
        scenario("unequal, 98% accurate", UNITS, binary, 0.9995, units="unequal groups", effort=0.5),
        scenario("unequal, regression", SIZED, regression, "normal", units="unequal groups", effort=0.5),
    ],
    "grouped labels": [
        moderate("10 rows each", LABEL_SETS, multilabel, 1, "groups", effort=0.25),
        scenario("10 rows each, 99% accurate", LABEL_SETS, multilabel, 2.4, "groups", effort=0.25),
        scenario("unequal", LABEL_SETS, multilabel, 1, "unequal groups", effort=0.25),
        scenario("unequal, paired", "micro_f1 macro_f1", multilabel, 1, "unequal groups", 0.9, effort=0.25),
    ],
    "weights": [
        moderate("moderate", UNITS, binary, 0.85, units="weights"),
        scenario("98% accurate", UNITS, binary, 0.9995, units="weights"),
        scenario("regression", SIZED, regression, "normal", units="weights"),
    ],
    "ranking": [
        moderate("good", f"{LISTS} map precision@10", ranking, 1.5),
        scenario("one relevant item each", "precision@10", one_relevant, 0.95),
        scenario("near-perfect, 1% of users lost", LISTS, ranking, 5, lost=0.01),
        moderate("half of the items judged", "bpref judged@10", pooled, 1.5, 0.5),
        scenario("near-perfect, nearly all judged", "bpref judged@10", pooled, 4, 1),
    ],
    "detection": [
        moderate("3 classes", "map map@0.5 f1", detection, 3, effort=0.1),
        scenario("20 classes, long tail", "map@0.5 mar@100", detection, 20, effort=0.1),
        scenario("80 classes, 7 objects per image", "map", detection, 80, 7, 20, effort=0.1),
        scenario("40 classes, many false alarms", "map@0.5", detection, 40, 3, 20, effort=0.1),
        scenario("60 classes, 5 objects per image *", "map", detection, 60, 5, 12, effort=0.1),
        scenario("80 classes, 2 objects per image *", "map map@0.5", detection, 80, effort=0.1),
        scenario("LVIS, 150 classes, 3 objects per image *", "map map_rare", federated, 150, effort=0.1),
        scenario("3% of images missed", "map@0.5 recall", detection, 3, missed=0.03, effort=0.1),
        scenario("alarms of a usual detector", "false_alarms_per_image", detection, 3),
        scenario("single alarms in 5% of images", "false_alarms_per_image", false_alarms, 0.05, 1),
        scenario("bursts of alarms in 30% of images", "false_alarms_per_image", false_alarms, 0.3, 4),
        scenario("bursts of alarms in 5% of images", "false_alarms_per_image", false_alarms, 0.05, 4),
        scenario("bursts of alarms in 1% of images", "false_alarms_per_image", false_alarms, 0.01, 4),
    ],
    "spans": [
        moderate("15% wrong, alike within sentences", f"{ENTITIES} token_accuracy", tagged, 0.15, effort=0.5),
        scenario(
            "2% wrong, mostly whole sentences", f"{ENTITIES} token_accuracy", tagged, 0.02, 0.9, effort=0.5
        ),
        scenario("80% of sentences without entities", ENTITIES, tagged, 0.1, 0.9, empty=0.8, effort=0.5),
        scenario("5% of sentences are lists of names", ENTITIES, tagged, 0.1, 0.9, lists=0.05, effort=0.5),
        scenario("paired", "micro_f1 macro_f1 recall[PER]", tagged, 0.1, baseline=0.12, effort=0.5),
    ],
    "segmentation": [
        moderate("4 classes", f"{MAPS} dice mean_accuracy", label_maps, 4, effort=0.5),
        scenario(
            "19 classes, long tail", "miou mean_accuracy iou[18] dice[18]", label_maps, 19, 1, effort=0.5
        ),
        scenario("150 classes, long tail", "miou", label_maps, 150, 1, common=4, effort=0.25),
        scenario("a small object in 20% of images", MAPS, label_maps, 2, common=0.2, area=0.02, effort=0.5),
        scenario(
            "near-perfect, 2% of images blank", MAPS, label_maps, 4, errors=0.02, blank=0.02, effort=0.5
        ),
        scenario("2% of images given one class", MAPS, label_maps, 4, flooded=0.02, effort=0.5),
        scenario(
            "a small object, 1% of images flooded", MAPS, label_maps, 2, area=0.02, flooded=0.01, effort=0.5
        ),
        scenario("unequal sizes, the large worse", MAPS, label_maps, 4, unequal=1, effort=0.5),
        scenario(
            "unequal sizes, 2% blank", MAPS, label_maps, 4, errors=0.02, blank=0.02, unequal=1, effort=0.5
        ),
        moderate("paired", MAPS, label_maps, 4, baseline=0.22, effort=0.25),
        scenario("paired, 2% newly blank", MAPS, label_maps, 4, blank=0.02, baseline=0.2, effort=0.25),
        scenario(
            "paired, a small object, 1% newly flooded",
            MAPS,
            label_maps,
            2,
            area=0.02,
            flooded=0.01,
            baseline=0.2,
            effort=0.25,
        ),
        scenario(
            "a tiny object, 1% of images flooded",
            "iou[1] image_dice",
            label_maps,
            2,
            area=0.002,
            flooded=0.01,
            effort=0.25,
        ),
        scenario(
            "a tiny object, 0.2% of images flooded",
            "miou iou[1]",
            label_maps,
            2,
            area=0.002,
            flooded=0.002,
            effort=0.25,
        ),
        scenario(
            "paired, a tiny object, 1% newly flooded",
            "iou[1]",
            label_maps,
            2,
            area=0.002,
            flooded=0.01,
            baseline=0.2,
            effort=0.25,
        ),
        scenario("paired, 19 classes", "miou iou[18]", label_maps, 19, 1, baseline=0.22, effort=0.25),
    ],
    "geometries": [
        scenario("masks, 3 classes", "map map@0.5", detection, 3, iou_type="segm", effort=0.1),
        scenario("masks, 20 classes", "map", detection, 20, iou_type="segm", effort=0.1),
        scenario("masks, 80 classes", "map", detection, 80, iou_type="segm", effort=0.1),
        scenario("keypoints, 1 class", "map map@0.5 mar@20", detection, 1, iou_type="keypoints", effort=0.1),
        scenario("rotated boxes, 3 classes", "map map@0.5", detection, 3, iou_type="obb", effort=0.1),
        scenario("rotated boxes, 15 classes", "map map@0.5", detection, 15, iou_type="obb", effort=0.1),
    ],
    "paired": [
        moderate("AUC 0.85 against 0.87", f"{PAIRED} average_precision", binary, 0.85, baseline=0.87),
        scenario("98% against 99% accurate", PAIRED, binary, 0.998, baseline=0.9995, effort=0.5),
        scenario("3% of cases newly wrong", PAIRED, regressed, 0.03, effort=0.5),
        scenario("almost the same scores", SCORES, regressed, 0, jitter=0.1, effort=0.25),
        scenario("almost the same, 3% newly wrong", SCORES, regressed, 0.03, jitter=0.1, effort=0.25),
        scenario("5% positive *", SCORES, binary, 0.9, prevalence=0.05, baseline=0.93, effort=0.25),
        scenario("weights *", "roc_auc brier", binary, 0.9, units="weights", baseline=0.93, effort=0.25),
        moderate("groups", "accuracy", binary, 0.85, units="groups", baseline=0.87, effort=0.5),
        moderate("normal errors", "mae rmse r2", regression, "normal", baseline=True, effort=0.5),
        scenario("lognormal errors", "mae rmse", regression, "lognormal", baseline=True, effort=0.5),
        scenario("medians", "median_ae", regression, "normal", baseline=True, effort=0.1),
        scenario("tied medians", "median_ae", regression, "whole", baseline=True, effort=0.1),
        moderate("ranking", "ndcg@10", ranking, 1.5, baseline=1.6),
        scenario("ranking, 2% of users newly lost *", "ndcg@10", ranking, 4, 0.02, baseline=4, effort=0.25),
        moderate("detection", "map@0.5", detection, 3, baseline=True, effort=0.1),
    ],
}


def design(name, metrics, make, *arguments, **options):
    return [(name, metric, partial(make_one, make, metric, arguments, options)) for metric in metrics.split()]


def make_one(make, metric, arguments, options, rng):
    return make(rng, metric, *arguments, **options)


DESIGNS = {
    "dependent": [
        *design("50 patients, 20 rows each", "accuracy recall roc_auc mae", dependent.entities, 50, 20, 0.5),
        *design("500 users, 3 rows each", "accuracy mae", dependent.entities, 500, 3, 0.5, column="user"),
        *design("10 videos, 200 frames each", "accuracy", dependent.entities, 10, 200, 0.8, column="video"),
        *design("20 patients, barely alike", "accuracy mae", dependent.entities, 20, 50, 0.05),
        *design("200 cases, 5 seeds", "accuracy", dependent.seeds),
        *design("60 users crossed with 60 items", "accuracy mae", dependent.crossed),
        *design("AR 0.9, 1,000 days", "mae rmse accuracy roc_auc", dependent.series, 0.9),
        *design("the same with `--time-col`", "mae accuracy", dependent.series, 0.9, time_col="date"),
        *design("AR 0.5, 1,000 days", "mae accuracy", dependent.series, 0.5),
        *design("40 series, a shock each day", "mae accuracy", dependent.panel, 0),
        *design("40 series, a shock that persists", "mae", dependent.panel, 0.7, own=0.2, length=200),
        *design("the same, grouped by series", "mae", dependent.panel, 0.7, 0.2, 40, 200, group="series_id"),
        *design("12 months by number, a shock each", "mae accuracy", dependent.monthly, 0),
        *design("5-fold cross-validation, 200 rows", "accuracy", dependent.folds),
        *design("ratings of 100 users", "mae", dependent.real_entities, "ratings", "userId", "userId", 100),
        *design(
            "costs of 500 people", "mae", dependent.real_entities, "medical costs", "zper", "person", 500
        ),
        *design("flights of 30 days", "mae", dependent.real_entities, "flights", "month day", "date", 30),
    ],
    "short series": [
        *design("AR 0.9, 200 days", "mae accuracy", dependent.series, 0.9, 200),
        *design("AR 0.97, 1,000 days", "mae accuracy", dependent.series, 0.97),
    ],
    "independent": [
        *design("no such column", "accuracy mae", dependent.independent, 0),
        *design("5 shops", "accuracy mae", dependent.independent, 5),
        *design("50 shops", "accuracy mae", dependent.independent, 50),
        *design("a date", "accuracy mae", dependent.independent, 0, dated=True),
        *design("one of 20 years", "accuracy mae", dependent.cars, 20),
        *design("one of 3 years", "accuracy mae", dependent.cars, 3),
        *design("10 shops and a date", "accuracy mae", dependent.independent, 10, dated=True),
    ],
}
