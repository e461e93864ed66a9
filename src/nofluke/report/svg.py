"""A chart as inline SVG, in the house style whatever the user's matplotlib settings."""

import io
import re
import textwrap
import threading
import warnings
from typing import Any
from xml.etree import ElementTree

from matplotlib import style, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.legend import Legend
from matplotlib.text import Text

from nofluke.report.blocks import Chart
from nofluke.report.palette import FAINT, INK, MUTED, SERIES
from nofluke.report.plots import is_narrow, short_label
from nofluke.report.text import visible, visible_lines

WIDE, NARROW = 7.6, 3.9
_STYLE = {
    "svg.fonttype": "none",
    "svg.hashsalt": "nofluke",
    "text.parse_math": False,
    "text.color": INK,
    "font.size": 9.5,
    "axes.prop_cycle": f"cycler(color={list(SERIES)})",
    "axes.edgecolor": "#9ca3af",
    "axes.labelcolor": INK,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": FAINT,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "lines.linewidth": 1.8,
    "legend.frameon": False,
    "legend.fontsize": 9,
}
# matplotlib reads its settings from one table a process, which is borrowed for each drawing.
_SETTINGS_LOCK = threading.RLock()
_UNLABELLED = re.compile(r"_(child|container|line|collection)\d+|_nolegend_|")
_FONT_FAMILY = re.compile(r"font-family:[^;]*;? ?")


class _Axes(Axes):
    def legend(self, *args: Any, **options: Any) -> Legend:
        """As matplotlib's, which would hide a user's name that starts with an underscore."""
        if args or "handles" in options or "labels" in options:
            return super().legend(*args, **options)
        drawn: list[Any] = [*self.lines, *self.collections, *self.patches, *self.containers]
        named = [each for each in drawn if not _UNLABELLED.fullmatch(each.get_label() or "")]
        labels = [short_label(each.get_label(), 40) for each in named]
        return super().legend(named, labels, **options)


def to_svg(chart: Chart, prefix: str, width: float = WIDE) -> str:
    """Markup for an HTML page. `prefix` keeps its ids apart from those of other charts."""
    buffer = io.StringIO()
    with _SETTINGS_LOCK, style.context(["default", _STYLE]), warnings.catch_warnings():
        # The browser draws the text with its own fonts, so a glyph missing here is no loss.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        warnings.filterwarnings("ignore", "constrained_layout not applied")
        figure = Figure(figsize=(width, chart.height), layout="constrained")
        chart.draw(figure.add_subplot(axes_class=_Axes))
        for axes in figure.axes:
            _tidy(axes)
        for text in figure.findobj(Text):
            text.set_text(visible_lines(text.get_text()))
        figure.savefig(buffer, format="svg", transparent=True, metadata={"Date": None})
    return _for_page(buffer.getvalue(), prefix, chart.title)


def _tidy(axes: Axes) -> None:
    box = axes.figure.bbox
    # About 14 characters fit an inch; row labels may take part of the width.
    rooms = (34 if is_narrow(axes) else 70, int(12 * box.height / axes.figure.dpi))
    for axis, room in zip((axes.xaxis, axes.yaxis), rooms, strict=True):
        if len(text := axis.get_label_text()) > room:
            axis.label.set_text(textwrap.fill(short_label(text, 3 * room, lines=1), room))
        # Log axes write their ticks as mathematics, which is switched off to keep `$` as text.
        if isinstance(axis.get_major_formatter(), ticker.LogFormatter):
            low, high = sorted(axis.get_view_interval())
            if axis.get_scale() == "log" and high < (30 if is_narrow(axes) else 200) * low:
                axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))
            axis.set_major_formatter(ticker.FuncFormatter(_log_tick))
        if isinstance(axis.get_minor_formatter(), ticker.LogFormatter):
            axis.set_minor_formatter(ticker.NullFormatter())
    if type(axes.xaxis.get_major_locator()) is ticker.AutoLocator and is_narrow(axes):
        axes.locator_params(axis="x", nbins=4)
    if is_narrow(axes):
        _legend_below(axes)


def _log_tick(value: float, _: object) -> str:
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if size <= abs(value) < 1e12:
            return f"{value / size:g}{suffix}"
    return f"{value:,g}"


def _legend_below(axes: Axes) -> None:
    """On a phone, a legend in or beside the plot would hide the data or squeeze it."""
    legend, figure = axes.get_legend(), axes.get_figure(root=True)
    if legend is None or figure is None:
        return
    labels = [text.get_text() for text in legend.get_texts()]
    handles: list[Any] = legend.legend_handles
    columns = 2 if max(map(len, labels), default=0) <= 20 else 1
    legend.remove()
    figure.legend(handles, labels, loc="outside lower center", ncols=columns)
    figure.set_figheight(figure.get_figheight() + 0.22 * (len(labels) / columns + 1))


def _for_page(document: str, prefix: str, title: str) -> str:
    """Drop what only a file needs, and what would leak into the page: styles and bare ids."""
    root = ElementTree.fromstring(visible_lines(document))
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child.tag not in ("metadata", "style")]
    for element in root.iter():
        element.tail = None
        if element.tag not in ("text", "tspan"):
            element.text = None
        element.attrib = {
            name.rpartition("}")[2]: _attribute(name, value, prefix)
            for name, value in element.items()
            if (name, element.tag) != ("id", "g")
        }
    root.attrib = {"viewBox": root.attrib["viewBox"], "role": "img", "aria-label": visible(title)}
    return ElementTree.tostring(root, encoding="unicode")


def _attribute(name: str, value: str, prefix: str) -> str:
    if name == "id":
        return f"{prefix}-{value}"
    if name.endswith("href") and value.startswith("#"):
        return f"#{prefix}-{value[1:]}"
    return " ".join(_FONT_FAMILY.sub("", value).replace("url(#", f"url(#{prefix}-").split())
