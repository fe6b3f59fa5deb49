"""Line charts with logarithmic axes, as SVG that needs no script."""

import math
from html import escape

Series = dict[str, list[tuple[float, float]]]

WIDTH, HEIGHT = 560, 380
LEFT, RIGHT, TOP, BOTTOM = 64, 450, 44, 328
LINE_HEIGHT = 15

# Okabe and Ito's palette, which readers with colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")


def short(number: float) -> str:
    for limit, suffix in ((1e9, " G"), (1e6, " M"), (1e3, " k")):
        if number >= limit:
            return f"{number / limit:.3g}{suffix}"
    return f"{number:.3g}"


def text(x: float, y: float, words: str, anchor: str = "middle", extra: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {extra}>{escape(words)}</text>'


def scale(value: float, low: float, high: float, start: float, end: float) -> float:
    return start + (end - start) * math.log(value / low) / (math.log(high / low) or 1)


def spread(heights: dict[str, float]) -> dict[str, float]:
    """Moves labels down until none covers another."""
    placed: dict[str, float] = {}
    floor = -math.inf
    for name in sorted(heights, key=lambda name: heights[name]):
        floor = placed[name] = max(heights[name], floor + LINE_HEIGHT)
    return placed


def svg(width: int, parts: list[str]) -> str:
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{HEIGHT}" '
            f'viewBox="0 0 {width} {HEIGHT}" font-family="sans-serif" font-size="12">',
            *parts,
            "</svg>\n",
        ]
    )


def line_chart(title: str, x_title: str, y_title: str, series: Series) -> str:
    """Each value must be above zero."""
    xs = sorted({x for points in series.values() for x, _ in points})
    ys = [math.log10(y) for points in series.values() for _, y in points]
    decades = [10.0**n for n in range(math.floor(min(ys)), math.floor(max(ys)) + 2)]

    def place(x: float, y: float) -> tuple[float, float]:
        return scale(x, xs[0], xs[-1], LEFT, RIGHT), scale(y, decades[0], decades[-1], BOTTOM, TOP)

    middle = (TOP + BOTTOM) / 2
    parts = [
        f'<rect width="{WIDTH}" height="{HEIGHT}" fill="#fff"/>',
        text(LEFT, 24, title, "start", 'font-size="14" font-weight="bold"'),
        text((LEFT + RIGHT) / 2, HEIGHT - 12, x_title),
        text(16, middle, y_title, extra=f'transform="rotate(-90 16 {middle})"'),
        *(text(place(x, decades[0])[0], BOTTOM + 18, f"{x:,g}") for x in xs),
    ]
    for decade in decades:
        _, y = place(xs[0], decade)
        parts.append(f'<path d="M{LEFT} {y:.1f}H{RIGHT}" stroke="#ddd"/>')
        parts.append(text(LEFT - 8, y + 4, short(decade), "end"))

    labels = spread({name: place(*max(points))[1] for name, points in series.items()})
    for index, (name, points) in enumerate(series.items()):
        colour = COLOURS[index % len(COLOURS)]
        spots = [place(*point) for point in sorted(points)]
        path = " ".join(f"{x:.1f},{y:.1f}" for x, y in spots)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}"/>' for x, y in spots]
        parts.append(text(RIGHT + 10, labels[name] + 4, name, "start", f'fill="{colour}"'))
    return svg(WIDTH, parts)


def side_by_side(charts: list[str]) -> str:
    moved = [f'<g transform="translate({i * WIDTH})">{c}</g>' for i, c in enumerate(charts)]
    return svg(WIDTH * len(charts), moved)
