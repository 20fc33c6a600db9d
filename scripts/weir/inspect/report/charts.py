"""Draw charts with pygal, as inline SVG with no script. Their colours and fonts are in page.css."""

import re
from collections.abc import Sequence
from typing import Any

import pygal
from markupsafe import Markup
from pygal.etree import etree
from pygal.style import Style

from weir.privacy.masking import Row
from weir.text.terminal import printable

PLAIN = {"show_legend": False, "js": [], "css": [], "no_prefix": True, "margin": 6, "spacing": 6}
SIZED = PLAIN | {"width": 340, "height": 190, "max_scale": 5, "min_scale": 3, "style": Style(label_font_size=10)}


def scores(values: Sequence[float], label: str) -> Markup:
    """The axis runs to 100% from 90%, or from the lowest score, so that a small dip looks small."""
    bounds = (min(0.9, *values), 1)
    bare = {"show_dots": False, "show_x_labels": False, "show_y_labels": False, "margin": 2}
    chart = pygal.Line(width=110, height=26, range=bounds, **PLAIN | bare)
    chart.add("", [*values] if len(values) > 1 else [*values, *values])
    return _svg(chart, label)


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
    for name in element.attrib.keys() & {"d", "x", "y", "width", "height", "transform"}:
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
