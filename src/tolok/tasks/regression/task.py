"""The task of predicting a number."""

from dataclasses import dataclass

from tolok.tasks.rows.cases import RowTask


@dataclass(kw_only=True, eq=False)
class Regression(RowTask):
    has_bounds: bool = False  # whether each prediction comes with an interval

    def default_metrics(self) -> list[str]:
        names = ["mae", "mse", "rmse", "r2", "bias", "max_error"]
        return names + ["interval_coverage", "interval_width"] * self.has_bounds
