"""The decision fits the first screen of a browser."""

import pytest

from tests.report.decisions import VERDICTS, decided
from tests.report.results import compared
from tests.report.test_browser import browser, opened  # noqa: F401
from tests.report.test_decision import far_models, leaked, long_classes, sites

SCREENS = {"width": 1280, "height": 800}, {"width": 375, "height": 667}
RESULTS = {f"{task} {verdict}": lambda each=(task, verdict): decided(*each) for task, verdict in VERDICTS}
RESULTS |= {"invalid": leaked, "compared": lambda: compared("binary"), "measured": sites}
RESULTS |= {"long names of models": far_models, "many targets on long classes": long_classes}


@pytest.mark.parametrize("name", RESULTS)
def test_the_whole_decision_is_on_the_first_screen(opened, name):  # noqa: F811
    with opened(RESULTS[name]()) as page:
        assert page.inner_text("header #next").startswith("Next step.")
        for screen in SCREENS:
            page.set_viewport_size(screen)
            card = page.locator("header").bounding_box()
            assert card["y"] + card["height"] <= screen["height"]
            assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]


def test_slices_follow_the_targets_and_each_section_has_a_link(opened):  # noqa: F811
    with opened(sites(require="accuracy >= 90%", metrics="recall"), viewport=SCREENS[0]) as page:
        first = page.locator("#slices tbody tr").first
        assert first.bounding_box()["y"] < 900
        assert "z north" in first.inner_text() and "misses the target" in first.inner_text()
        assert first.locator(".interval").count() == 2
        links = [each.get_attribute("href") for each in page.locator("nav a").all()]
        assert links == [f"#{each.get_attribute('id')}" for each in page.locator("section").all()]


def test_a_phone_keeps_the_name_of_each_interval(opened):  # noqa: F811
    with opened(sites(require="accuracy >= 90%"), viewport=SCREENS[1]) as page:
        for cell in "#metrics tbody td:nth-of-type(2)", "#slices .interval":
            label = page.locator(cell).first.evaluate("each => getComputedStyle(each, '::before').content")
            assert "95% interval" in label
