"""An SVG bar chart of speed relative to TensorFlow."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from html import escape

from table import Table

# Middle tones on no background, which show on light and dark pages alike.
INK = "#737d8c"
COLOURS = ("#2f81f7", "#2aa198", "#d9822b")

WIDTH, LEFT, RIGHT, TOP, BOTTOM = 720, 124, 52, 68, 26
BAR, BAR_GAP, GROUP_GAP, LEGEND_STEP = 12, 2, 14, 190
TITLE = "Speed as a multiple of TensorFlow's in process, on one core"

Bars = list[tuple[str, float]]  # Colours and ratios.


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" {attributes}>{escape(text)}</text>'


def _box(x: float, y: float, width: float, colour: str) -> str:
    return f'<rect x="{x:.1f}" y="{y}" width="{width:.1f}" height="{BAR}" rx="2" fill="{colour}"/>'


def _legend(series: Sequence[tuple[Table, str]]) -> Iterator[str]:
    for i, (table, colour) in enumerate(series):
        x = LEFT + i * LEGEND_STEP
        yield _box(x, 36, BAR, colour)
        yield _text(x + BAR + 6, 47, table.series)


def _group(name: str, bars: Bars, top: int, unit: float) -> Iterator[str]:
    middle = top + len(bars) * (BAR + BAR_GAP) / 2
    yield _text(LEFT - 10, middle + 3, name, 'text-anchor="end"')
    for i, (colour, ratio) in enumerate(bars):
        y = top + i * (BAR + BAR_GAP)
        yield _box(LEFT, y, ratio * unit, colour)
        # A short bar's label goes past TensorFlow's line, not through it.
        yield _text(LEFT + max(ratio, 1) * unit + 5, y + BAR - 2, f"{ratio:.1f}", 'font-size="12"')


def _baseline(x: float, bottom: int) -> Iterator[str]:
    yield f'<path d="M{x:.1f} {TOP - 6}V{bottom}" stroke="{INK}" stroke-dasharray="3 3"/>'
    yield _text(x, bottom + 15, "TensorFlow = 1", 'text-anchor="middle"')


def svg(tables: Sequence[Table], names: Sequence[str]) -> str:
    """One group of bars for each named row, and a colour for each table."""
    series = list(zip(tables, COLOURS, strict=False))
    groups = {
        name: [
            (c, r.ratio) for table, c in series for r in table.rows if r.name == name and r.ratio
        ]
        for name in names
    }
    longest = max(1, *(ratio for bars in groups.values() for _, ratio in bars))
    unit = (WIDTH - LEFT - RIGHT) / longest

    shapes = [_text(LEFT, 20, TITLE, 'font-size="15" font-weight="600"'), *_legend(series)]
    y = TOP
    for name, bars in groups.items():
        if bars:
            shapes += _group(name, bars, y, unit)
            y += len(bars) * (BAR + BAR_GAP) + GROUP_GAP
    shapes += _baseline(LEFT + unit, y - GROUP_GAP // 2)
    head = (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y + BOTTOM}" '
        f'viewBox="0 0 {WIDTH} {y + BOTTOM}" role="img" '
        f'font-family="Helvetica, Arial, sans-serif" font-size="13" fill="{INK}">'
    )
    return "\n".join([head, f"<title>{escape(TITLE)}</title>", *shapes, "</svg>", ""])
