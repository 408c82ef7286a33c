"""The geometric means as an SVG: a panel for each figure, and a bar for each peer."""

import math
from html import escape

from bench.peers.plan import FILTERS
from bench.peers.results import PEER_TITLES, Results, headline, mean_ratio

PANELS = {
    "Bytes": ["bytes"],
    "Persist": ["persist"],
    "Full decode": ["decode"],
    "Sum": ["sum"],
    "Filters": list(FILTERS),
}
INK, AHEAD, BEHIND = "#24292f", "#2f6fb3", "#d9622b"
MARGIN, LABELS, PANEL, TOP, ROW = 16, 144, 150, 84, 24
AXIS = 56  # From a panel's left edge to where the ratio is 1.
PER_DOUBLING = 12
LONGEST_BAR = PANEL - AXIS - 38


def _text(x: float, y: float, words: str, style: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{escape(words)}</text>'


def _bar(axis: float, top: float, ratio: float) -> list[str]:
    length = max(-AXIS, min(LONGEST_BAR, PER_DOUBLING * math.log2(ratio)))
    left, colour = (axis, AHEAD) if ratio >= 1 else (axis + length, BEHIND)
    return [
        f'<rect x="{left:.1f}" y="{top + 4}" width="{abs(length):.1f}" height="{ROW - 8}" '
        f'fill="{colour}"/>',
        _text(axis + max(length, 0) + 4, top + ROW - 8, f"{ratio:#.3g}x"),
    ]


def chart(tables: Results) -> str:
    width = 2 * MARGIN + LABELS + PANEL * len(PANELS)
    bottom = TOP + ROW * len(PEER_TITLES)
    title = "What each peer takes, as a multiple of colstash's bytes or time"
    note = (
        f"Geometric means over {len(headline(tables))} tables, on one thread. "
        "Blue: colstash is ahead. Orange: it is behind. The scale is logarithmic."
    )
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + MARGIN}" '
        f'role="img" font-family="sans-serif" font-size="12" fill="{INK}">',
        f"<title>{escape(title)}</title>",
        '<rect width="100%" height="100%" rx="6" fill="white"/>',
        _text(MARGIN, 26, title, 'font-size="15" font-weight="bold"'),
        _text(MARGIN, 46, note),
    ]
    for row, peer_title in enumerate(PEER_TITLES.values()):
        parts.append(_text(MARGIN, TOP + ROW * (row + 1) - 8, peer_title))
    for index, (name, figures) in enumerate(PANELS.items()):
        axis = MARGIN + LABELS + PANEL * index + AXIS
        parts.append(_text(axis, TOP - 8, name, 'font-weight="bold"'))
        for row, peer in enumerate(PEER_TITLES):
            if (ratio := mean_ratio(tables, figures, [peer])) is not None:
                parts += _bar(axis, TOP + ROW * row, ratio)
        parts.append(f'<path d="M{axis} {TOP}V{bottom}" stroke="{INK}"/>')
    return "\n".join([*parts, "</svg>", ""])
