"""The task of predicting a number."""

from dataclasses import dataclass

from tolok.tasks.rows.cases import RowTask


@dataclass(kw_only=True, eq=False)
class Regression(RowTask):
    def default_metrics(self) -> list[str]:
        return ["mae", "mse", "rmse", "r2", "bias", "max_error"]
