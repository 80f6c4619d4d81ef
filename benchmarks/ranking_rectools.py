"""rectools' side of benchmarks/ranking.py, for its own environment. Prints the values and the median time."""

import json
import sys

import numpy as np
import pandas as pd
from harness import timed
from rectools.metrics import MAP, MRR, NDCG, Precision, Recall, calc_metrics

saved = np.load(sys.argv[1])
truth = pd.DataFrame({"user_id": saved["truth_user"], "item_id": saved["truth_item"]})
lists = pd.DataFrame({"user_id": saved["user"], "item_id": saved["item"], "rank": saved["rank"]})
metrics = {
    "precision": Precision(10),
    "recall": Recall(10),
    "ndcg": NDCG(10, divide_by_achievable=True),
    "map": MAP(10),
    "mrr": MRR(int(lists["rank"].max())),
}
values, seconds = timed(lambda: calc_metrics(metrics, lists, truth))
print(json.dumps([[float(values[name]) for name in metrics], seconds]))
