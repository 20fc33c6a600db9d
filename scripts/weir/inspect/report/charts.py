"""Draw charts with pygal, as inline SVG with no script. Their colours and fonts are in page.css."""

import math
import re
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import Any

import pygal
from markupsafe import Markup
from pygal.etree import etree
from pygal.style import Style

from weir.privacy.masking import Row
from weir.text.terminal import printable

PLAIN = {"show_legend": False, "js": [], "css": [], "no_prefix": True, "margin": 6, "spacing": 6}
SIZED = PLAIN | {"width": 340, "height": 190, "max_scale": 5, "min_scale": 3, "style": Style(label_font_size=10)}


def scores(dimensions: Mapping[str, Sequence[Row]], names: Sequence[str], lowest: float, feed: str) -> Markup:
    """Every feed's axis runs to 100% from the same floor. That is 90% at most, so that a small dip looks small."""
    floor = min(0.9, math.floor(lowest * 10) / 10)
    lines = [[(row["day"], row["score"]) for row in dimensions.get(name, []) if row["day"]] for name in names]
    days = [day for line in lines for day, _ in line]
    if not days:
        return Markup()
    chart = _dated(days, height=130, range=(floor, 1), value_formatter="{:.0%}".format)
    chart.y_labels = [floor, (floor + 1) / 2, 1]
    for line in lines:
        chart.add("", line, show_dots=len(line) == 1)
    return _svg(chart, f"The scores of {feed} from {min(days)} to {max(days)}")


def around(finding: Row) -> Markup:
    """What a test expected and observed, with a dot on the finding."""
    series = finding["series"]
    chart = _dated([row["period"] for row in series], value_formatter="{:,.9g}".format, include_x_axis=True)
    for name in ("expected", "observed"):
        chart.add(name, [(row["period"], row[name]) for row in series if row[name] is not None], show_dots=False)
    chart.add("", [(row["period"], row["observed"]) for row in series if row["period"] == finding["period"]])
    return _svg(chart, finding["sentence"])


def _dated(days: Sequence[date], **settings: Any) -> Any:
    first, last = min(days), max(days)
    first = min(first, last - timedelta(days=2))
    chart = pygal.DateLine(
        x_value_formatter=date.isoformat, truncate_label=-1, dots_size=3.5, margin_right=32, **SIZED | settings
    )
    chart.x_labels = [first, first + (last - first) // 2, last]
    return chart


def histograms(bins: Sequence[Row]) -> Markup:
    """The share of the reference's rows, and of the current ones, in each bin."""
    chart = pygal.Bar(x_label_rotation=35, truncate_label=14, value_formatter="{:.0%}".format, **SIZED)
    chart.x_labels = [printable(str(row["bin"])) for row in bins]
    for side in ("reference", "current"):
        total = sum(row[side] for row in bins) or 1
        chart.add(side, [row[side] / total for row in bins])
    return _svg(chart, f"Reference and current histograms of {bins[0]['column_name']}")


def boxes(periods: Sequence[Row]) -> Markup:
    """Whiskers end at the extremes or the fences, whichever is nearer."""
    chart = pygal.Box(
        truncate_label=-1, value_formatter="{:,.9g}".format, **SIZED | {"height": 160, "margin_right": 20}
    )
    labels = [f"{row['period'].day} {row['period']:%b}" if row["period"] else "undated" for row in periods]
    chart.x_labels = [label if (len(labels) - n) % 3 == 1 or len(labels) < 7 else "" for n, label in enumerate(labels)]
    for row in periods:
        low, high = max(row["minimum"], row["low_fence"]), min(row["maximum"], row["high_fence"])
        # pygal takes values, not quartiles. These nine have the quartiles that are wanted.
        chart.add("", [low, *[row["q1"]] * 3, row["median"], *[row["q3"]] * 3, high])
    return _svg(chart, f"Box plots of {periods[0]['column_name']}")


def _svg(chart: Any, label: str) -> Markup:
    """Keep the drawing alone. The XML library escapes every label as it writes the tree."""
    root = chart.render_tree()
    _prune(root)
    root.attrib.pop("id")
    root.attrib.update(
        {"role": "img", "aria-label": printable(label), "class": f"chart {type(chart).__name__.lower()}"}
    )
    return Markup(etree.tostring(root, encoding="unicode"))


def _prune(element: Any) -> None:
    for name in element.attrib.keys() & {"d", "x", "y", "cx", "cy", "width", "height", "transform"}:
        element.set(name, re.sub(r"(\.\d)\d+", r"\1", element.get(name)))
    for child in list(element):
        _prune(child)
        is_empty = not len(child) and child.tag in ("g", "text") and not child.text
        if (
            is_empty
            or child.tag not in ("g", "path", "rect", "text", "circle")
            or "tooltip" in child.get("class", "").split()
        ):
            element.remove(child)
