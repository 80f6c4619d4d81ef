"""Position and overflow on a desktop, a phone and A4 paper, in Chromium and Firefox."""

import re
from contextlib import contextmanager
from functools import cache, partial
from pathlib import Path

import pytest

from tests.report import browsers, hard_cases
from tests.report.results import checked, compared, screening

MEASURE = Path(__file__).with_name("layout.js").read_text()
WIDTHS = {"desktop": 1280, "phone": 375, "paper": 688}  # A4 is 182 mm wide within the page's margins
MATRICES = {name: partial(hard_cases.named, name) for name in hard_cases.NAMES} | {
    "two classes": screening,
    "detector": hard_cases.blind_detector,
}
RESULTS = MATRICES | {
    "wild": hard_cases.wild,
    "crowded scores": hard_cases.crowded_scores,
    "forecast": hard_cases.forecast,
    "gap": lambda: hard_cases.unequal_groups()[0],
    "grades": hard_cases.three_grades,
    "judge": hard_cases.lenient_judge,
    "ranking": partial(checked, "ranking"),
    "multilabel": partial(checked, "multilabel"),
    "two models": partial(compared, "binary"),
}


@cache
def page_of(name):
    return RESULTS[name]().to_html()


@contextmanager
def in_chromium(folder):
    with browsers.chromium() as browser:
        page = browser.new_page()

        def measure(html, medium):
            page.set_viewport_size({"width": WIDTHS[medium], "height": 800})
            page.emulate_media(media="print" if medium == "paper" else "screen")
            (path := folder / "report.html").write_text(html, "utf-8")
            page.goto(path.as_uri())
            return page.evaluate(MEASURE)

        yield measure


@contextmanager
def in_firefox(folder):
    """Its window cannot be as narrow as a phone or take the rules for print, so a frame stands in."""
    with browsers.firefox(folder) as send:

        def measure(html, medium):
            if medium == "paper":
                html = html.replace("@media screen", "@media speech").replace("@media print", "@media all")
            (folder / "report.html").write_text(html, "utf-8")
            frame = f'<iframe src="report.html" width="{WIDTHS[medium]}" height="800"></iframe>'
            (path := folder / "frame.html").write_text(frame)
            send("Navigate", url=path.as_uri())
            send("SwitchToFrame", id=0)
            return send("ExecuteScript", script=f"return ({MEASURE})()", args=[])

        yield measure


@pytest.fixture(scope="module", params=[in_chromium, in_firefox])
def measured(request, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("browser")) as measure:
        yield cache(lambda name, medium: measure(page_of(name), medium))


@pytest.mark.parametrize("medium", WIDTHS)
@pytest.mark.parametrize("name", RESULTS)
def test_nothing_sticks_out_or_overlaps(measured, name, medium):
    assert measured(name, medium)["faults"] == []


@pytest.mark.parametrize("medium", ["desktop", "paper"])
@pytest.mark.parametrize("name", MATRICES)
def test_a_matrix_is_whole_on_a_desktop_and_on_paper(measured, name, medium):
    assert measured(name, medium)["fits"] and not measured(name, medium)["hinted"]


@pytest.mark.parametrize("name", MATRICES)
def test_a_matrix_that_scrolls_on_a_phone_says_so_and_keeps_its_row_names(measured, name):
    matrix = measured(name, "phone")
    assert matrix["hinted"] != matrix["fits"] and matrix["named"] and matrix["reachesTheEnd"]


@pytest.mark.parametrize("medium", WIDTHS)
def test_chinese_and_japanese_headings_are_upright(measured, medium):
    assert measured("Chinese and Japanese", medium)["upsideDown"] == []


@pytest.mark.parametrize("name", ["two models", "detector"])
def test_the_sections_of_details_can_be_linked_to(name):
    ids = re.findall(r'<section id="([^"]+)">\s*<h2>', page_of(name))
    assert {"classes", "threshold", "charts"} <= set(ids) and len(set(ids)) == len(ids)
