"""Look for copies among the test rows, if they have other columns that can show them."""

from tolok.core.findings import Finding
from tolok.tasks.rows.cases import RowCases


def repeats(cases: RowCases) -> list[Finding]:
    if not cases.attribute_names():
        return []
    from tolok.tasks.rows.audits.features import repeated_rows  # which loads Polars

    return repeated_rows(cases)
