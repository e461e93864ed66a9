"""What a reader sees of an HTML part, and how the part is built.

This scans tags and builds no tree. The HTML5 tree algorithm is quadratic, so a few kilobytes of
unclosed tags would hold up delivery for seconds.
"""

import re
from html import unescape
from itertools import compress, count, islice, pairwise, repeat
from typing import NamedTuple

# Each pattern also matches when its end is missing, so that no text is scanned twice.
_UNSEEN = re.compile(
    r"<(?:!--(?:-?>|.*?(?:--!?>|\Z))|(script|style)\b(?:[^<]+|<(?!/\1|body))*+(?:</\1[^<>]*>?)?)",
    re.DOTALL | re.IGNORECASE,
)
_TAG = re.compile(r"<([/!?]?[A-Za-z][A-Za-z0-9:]*+)([^>]*+)>?")
_TARGET = re.compile(r"""(?:href|src|action)\s{0,8}=[\s"']{0,8}([^\s"']+)""", re.IGNORECASE)
_HUGE_ENTITY = re.compile(r"&#(?:0+(?=\d)|\d{9,})")
_BLOCKS = """address article aside blockquote body br caption center dd div dl dt footer form h1 h2
h3 h4 h5 h6 head header hr iframe img input li nav ol option p pre section select table td textarea
th title tr ul"""
_BREAKS = {slash + name: "\n" for name in _BLOCKS.split() for slash in ("", "/")}
MOST_LINKS = 20
_POINTING = frozenset(["a", "area", "img", "form", "iframe", "frame"])


class Link(NamedTuple):
    """Where a tag points, and the text that an anchor shows."""

    tag: str
    target: str
    shown: str


class Page(NamedTuple):
    """`tags` has closing tags too, as "/p". `attributes` is those of all tags, in lower case."""

    text: str
    tags: frozenset[str]
    attributes: str
    links: tuple[Link, ...]
    comments_in_words: int


def read_html(source: str) -> Page:
    """Read an HTML part. Nothing is fetched or run."""
    if "<!--" in source and "-->" not in source:
        source = source.replace("<!--", "<!x")
    around = _UNSEEN.split(source)
    visible, code = around[::2], around[1::2]
    inside_words = sum(
        before[-1:].isalpha() and after[:1].isalpha() for before, after in pairwise(visible)
    )
    pieces = _TAG.split("".join(visible))
    texts, attributes = pieces[::3], pieces[2::3]
    names = " ".join(pieces[1::3]).lower().split()
    links = []
    for position in islice(compress(count(), map(_POINTING.__contains__, names)), MOST_LINKS):
        if target := _TARGET.search(attributes[position]):
            name, following = names[position], names[position + 1 : position + 6]
            inner_texts = following.index("/a") + 1 if name == "a" and "/a" in following else 0
            shown = "".join(texts[position + 1 : position + 1 + inner_texts]).strip()
            links.append(Link(name, _unescape(target[1]), shown))
    flow = [""] * (len(texts) + len(names))
    flow[::2], flow[1::2] = texts, map(_BREAKS.get, names, repeat(""))
    return Page(
        text=_unescape("".join(flow)),
        tags=frozenset([*names, *map(str.lower, filter(None, code))]),
        attributes=">".join(dict.fromkeys(attributes)).lower(),
        links=tuple(links),
        comments_in_words=inside_words,
    )


def _unescape(text: str) -> str:
    if "&" not in text:
        return text
    # Python refuses to read an integer of thousands of digits.
    return unescape(_HUGE_ENTITY.sub("&#", text.replace("&nbsp;", " ")))
