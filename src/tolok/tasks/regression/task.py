"""The task of predicting a number."""

from tolok.core.names import MetricName
from tolok.core.targets import asked_in
from tolok.tasks.rows.cases import RowTask


class Regression(RowTask, kw_only=True):
    has_bounds: bool = False  # whether each prediction comes with an interval

    @property
    def seasons(self) -> set[int]:
        """Those of the MASE that is asked for."""
        names = map(MetricName.parse, asked_in(self.settings))
        return {int(each.parameter or 1) for each in names if each.word == "mase"}

    @property
    def may_be_forecast(self) -> bool:
        return bool(self.settings.time_col or self.seasons)

    def default_metrics(self) -> list[str]:
        names = ["mae", "mse", "rmse", "r2", "bias", "max_error"]
        return names + ["interval_coverage", "interval_width"] * self.has_bounds
