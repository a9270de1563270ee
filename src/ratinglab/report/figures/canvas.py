"""The look of every figure, and the one way a figure becomes PNG, SVG and hover targets."""

import io
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import matplotlib as mpl
from matplotlib.figure import Figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.transforms import Transform

WIDTH = 10.0  # inches
INK, FAINT, RULE, BAND = "#1c2430", "#5b6675", "#d9dee5", "#f3f5f8"
# Okabe and Ito's colours for colour-blind readers. Marker and dash repeat what colour says.
COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000")
MARKERS = ("^", "s", "o", "D", "v", "P")
DASHES = (":", "--", "-", "-.")
STYLE: dict[Any, Any] = {
    "font.family": "DejaVu Sans",  # comes with Matplotlib
    "font.size": 9,
    "text.color": INK,
    "text.parse_math": False,  # a $ in a name is a dollar sign
    "text.usetex": False,
    "axes.edgecolor": FAINT,
    "axes.labelcolor": INK,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 10,
    "axes.titleweight": "bold",
    "grid.color": RULE,
    "grid.linewidth": 0.6,
    "legend.frameon": False,
    "xtick.color": FAINT,
    "ytick.color": FAINT,
    "svg.hashsalt": "ratinglab",  # the same runs give the same bytes
}


class Spot(NamedTuple):
    """Text to show on hovering near a point, in points from the picture's top left corner."""

    x: float
    y: float
    text: str


@dataclass(frozen=True)
class Picture:
    png: bytes
    svg: bytes
    width: float
    height: float
    spots: Sequence[Spot]


class Canvas:
    """A figure, and what its marks say when hovered over."""

    def __init__(self, height: float) -> None:
        self.figure = Figure(figsize=(WIDTH, height))
        self.height = height
        self.tips: list[tuple[Transform, float, float, str]] = []

    def axes(self, left: float, top: float, width: float, height: float) -> "Axes":
        """Axes placed in inches from the top left corner; automatic layout is twice as slow."""
        bottom = 1 - (top + height) / self.height
        return self.figure.add_axes((left / WIDTH, bottom, width / WIDTH, height / self.height))

    def tip(self, transform: "Transform", x: float, y: float, *lines: str) -> None:
        self.tips.append((transform, x, y, "\n".join(filter(None, lines))))


def series_style(position: int) -> dict[str, Any]:
    """The colour, marker and dash of the group at a position."""
    return {
        "color": COLOURS[position % len(COLOURS)],
        "marker": MARKERS[position % len(MARKERS)],
        "fillstyle": "none" if position % 2 else "full",  # so that marks show through each other
        "linestyle": DASHES[position % len(DASHES)],
    }


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def render(draw: Callable[[], Canvas]) -> Picture:
    png, svg = io.BytesIO(), io.BytesIO()
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from font")
        canvas = draw()
        figure = canvas.figure
        figure.savefig(png, format="png", dpi=150, pil_kwargs={"compress_level": 3})
        figure.savefig(svg, format="svg", metadata={"Date": None})
    width, height = figure.get_size_inches() * 72
    spots = []
    for transform, x, y, text in canvas.tips:
        across, up = transform.transform((x, y)) * 72 / figure.dpi
        spots.append(Spot(round(float(across), 1), round(float(height - up), 1), text))
    return Picture(png.getvalue(), svg.getvalue(), float(width), float(height), spots)
