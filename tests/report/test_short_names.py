import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tolok.common.short_names import short_names, width

STEM = "Electronics > Computers & Accessories > "


@pytest.mark.parametrize(
    ("names", "kept"),
    [
        ([STEM + "Laptops", STEM + "Desktops", "Toys"], ["Laptops", "Desktops", "Toys"]),
        ([f"{STEM}{each} > Refurbished and open box" for each in ("Mice", "Maps")], ["Mice", "Maps"]),
        ([STEM + "Laptops", "Home & Kitchen > Large appliances > Ovens"], ["Laptops", "Ovens"]),
        ([STEM[:-3], STEM + "Cables"], ["Accessories", "Cables"]),
        (
            [f"the customer is {each}satisfied with the delivery" for each in ("", "not ")],
            ["satisfied", "not satisfied"],
        ),
        (
            [f"家用电器和厨房用品以及其他{each}的零件和配件与耗材" for each in ("冰箱", "烤箱")],
            ["冰箱", "烤箱"],
        ),
        (
            [
                f"{top} > All the departments > {leaf} > Sold by other shops"
                for top in ("Garden", "Office")
                for leaf in ("Desks", "Lamps")
            ],
            ["Garden...Desks", "Garden...Lamps", "Office...Desks", "Office...Lamps"],
        ),
    ],
)
def test_the_part_that_differs_is_kept(names, kept):
    short = short_names(names, 26)
    assert all(part in short[name] for name, part in zip(names, kept, strict=True)), short


PIECES = st.sampled_from(["a", "b", " > ", "x" * 30, "Computers ", "家用电器", "...", "_"])


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.lists(PIECES, max_size=12).map("".join), max_size=12, unique=True), st.integers(20, 60))
def test_short_names_fit_and_differ(names, most):
    short = short_names(names, most)
    assert list(short) == names and len(set(short.values())) == len(names)
    assert all(width(short[name]) <= most and (short[name] == name or width(name) > most) for name in names)
