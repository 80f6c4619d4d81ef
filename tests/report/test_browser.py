"""The page in headless Chromium."""

from contextlib import contextmanager

import pytest
from PIL import Image

import tolok
from tests.report import browsers
from tests.report.results import EVERY, LABELS, awkward, screening
from tolok.common.wording import printable

PHONE = {"width": 360, "height": 740}


@pytest.fixture(scope="module")
def browser():
    with browsers.chromium() as launched:
        yield launched


@pytest.fixture
def opened(browser, tmp_path):
    """Open a result's page, which must make no request and raise no error."""

    @contextmanager
    def open_page(result, **options):
        result.save(path := tmp_path / "report.html")
        page, events = browser.new_page(**options), []
        page.on("request", lambda request: request.url.startswith("data:") or events.append(request.url))
        page.on("console", lambda message: events.append(message.text))
        page.on("pageerror", lambda error: events.append(error))
        page.goto(path.as_uri())
        yield page
        page.close()
        assert events == [path.as_uri()]

    return open_page


def figures(page):
    return {
        each.get_attribute("data-figure"): each.inner_text() for each in page.locator("[data-figure]").all()
    }


@pytest.mark.parametrize("name", EVERY)
def test_every_page_opens_with_its_decision_and_fits_a_phone(opened, name):
    result = EVERY[name]()
    with opened(result, viewport=PHONE) as page:
        assert result.verdict is None or page.inner_text("h1") == printable(result.headline)
        assert page.locator("h1").bounding_box()["y"] < 150
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
        assert page.locator(".chart svg").count() >= 1


def test_the_slider_updates_counts_rates_and_cost(opened):
    with opened(screening()) as page:
        assert figures(page) == {"threshold": "0.5", "tp": "51", "fn": "2", "fp": "0", "tn": "90"} | {
            "recall": "96.2%",
            "precision": "100%",
            "cost": "40",
        }
        page.focus("#cut")
        page.keyboard.press("Home")
        assert figures(page) == {"threshold": "0", "tp": "53", "fn": "0", "fp": "90", "tn": "0"} | {
            "recall": "100%",
            "precision": "37.1%",
            "cost": "90",
        }
        page.keyboard.press("End")
        assert (figures(page)["precision"], figures(page)["cost"]) == ("undefined", "1,060")
        page.click("#cut", position={"x": 250, "y": 16})
        now = figures(page)
        counts = screening().counts_at(float(now["threshold"]))
        assert 0 < counts.fp < 90 and (now["tp"], now["fp"]) == (str(counts.tp), str(counts.fp))


def test_the_verdict_tables_and_charts_need_no_script(opened):
    with opened(screening(), java_script_enabled=False) as page:
        assert "INCONCLUSIVE" in page.inner_text("header")
        assert page.locator(".matrix tbody td").all_inner_texts() == ["90", "0", "2", "51"]
        assert "51 of 53 malignant cases" in page.inner_text("#targets")
        assert figures(page)["tp"] == "51" and not page.is_visible("#cut") and page.is_visible(".chart svg")


def test_a_target_is_drawn_against_its_line(opened):
    with opened(screening()) as page:
        (doubt, doubt_line), (proof, proof_line) = (
            [target.locator(part).bounding_box() for part in (".span", ".limit")]
            for target in page.locator(".target").all()
        )
        assert doubt["x"] < doubt_line["x"] < doubt["x"] + doubt["width"] and proof_line["x"] < proof["x"]


def test_a_comparison_shows_the_details_of_each_model(opened):
    scores = {"old": [0.6, 0.2, 0.4, 0.3], "new": [0.1, 0.2, 0.7, 0.8]}
    with opened(tolok.compare([0, 0, 1, 1], scores)) as page:
        assert page.locator(".matrix tbody td").all_inner_texts() == [*"1120", *"2002"]
        assert page.locator(".chart h3", has_text="ROC").locator("small").all_inner_texts() == ["old", "new"]
        page.focus("#cut1")
        page.keyboard.press("Home")
        assert page.locator("[data-figure=fp]").all_inner_texts() == ["1", "2"]


def test_a_long_name_stays_on_the_printed_page(opened):
    names = ["x" * 300, "y" * 300] * 2
    target = [{"require": "accuracy >= 1%", "per": "site"}]
    result = tolok.evaluate(names, names, by={"site": names}, target=target, show="classes")
    with opened(result, viewport={"width": 720, "height": 900}) as page:
        page.emulate_media(media="print")
        assert page.evaluate("document.documentElement.scrollWidth") <= 720


def test_labels_stay_text(opened):
    with opened(awkward()) as page:
        assert set(page.locator(".matrix tbody th").all_inner_texts()) == {
            printable(each.strip()) for each in LABELS
        }
        assert {LABELS[0], "__proto__", "a|b"} <= set(page.locator(".chart text").all_text_contents())
        assert page.title().endswith(LABELS[0])
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)


def test_charts_follow_the_dark_and_print_is_light(opened):
    def lightness(page, selector, part):
        colour = page.eval_on_selector(selector, f"each => getComputedStyle(each).{part}")
        return sum(map(int, colour.strip("rgb()").split(","))) / 765

    with opened(screening(), color_scheme="dark") as page:
        assert (
            lightness(page, "body", "backgroundColor") < 0.2 and lightness(page, ".chart text", "fill") > 0.6
        )
        page.emulate_media(media="print")
        assert (
            lightness(page, "body", "backgroundColor") == 1 and lightness(page, ".chart text", "fill") < 0.5
        )


def test_mistakes_are_drawn_where_they_are_on_the_picture(opened, tmp_path):
    (folder := tmp_path / "pictures").mkdir()
    tags = Image.Exif()
    tags[0x0112] = 6  # stored on its side, as a phone does
    Image.new("RGB", (1000, 2000)).save(folder / "a.jpg", exif=tags)
    (folder / "b.jpg").write_text("no picture")
    header = "image,class,xmin,ymin,xmax,ymax"
    (tmp_path / "t.csv").write_text(
        f"{header}\n" + "".join(f"{name}.jpg,<b>,500,500,1500,750\n" for name in "abc")
    )
    (tmp_path / "d.csv").write_text(f"{header},score\na.jpg,<b>,0,0,200,100,0.9\n")
    with opened(tolok.evaluate(tmp_path / "t.csv", tmp_path / "d.csv", images=folder)) as page:
        frame, box = (page.locator(f".picture {part}").bounding_box() for part in ("img", ".missed path"))
        assert frame["width"] / frame["height"] == pytest.approx(2, abs=0.01)
        assert (box["x"] - frame["x"]) / frame["width"] == pytest.approx(0.25, abs=0.01)
        assert (box["y"] - frame["y"]) / frame["height"] == pytest.approx(0.5, abs=0.01)
        said = page.inner_text("#pictures")
        assert "<b>: missed" in said and "cannot be read" in said and "not found" in said
