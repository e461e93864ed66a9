"""How a message looks: punctuation and capitals, links, HTML and attachments."""

import re
import string
from functools import lru_cache

from nofluke.spam.runtime.mail.markup import MOST_LINKS
from nofluke.spam.runtime.v1.origin import IP_ADDRESS, site
from nofluke.spam.runtime.v1.prepared import PreparedMail

# In a text's shape each letter is a or A and each digit is 9, so plain literals find patterns.
_TO_SHAPE = bytes.maketrans(
    (string.ascii_letters + string.digits + "\t\n\r").encode(),
    b"a" * 26 + b"A" * 26 + b"9" * 10 + b"   ",
)
_OPENING = 2_000
_MARKS = {
    "exclamation": b"!",
    "!!": b"!!",
    "!!!": b"!!!",
    "??": b"??",
    "question": b"?",
    "$$": b"$$",
    "***": b"***",
    "ellipsis": b"...",
    "price": b"$9",
    "thousands": b"9,999",
    "cents": b"9.99 ",
    "percent": b"9%",
    "shout!": b"AAA!",
    "phone": b"999-999-9999",
    "long-number": b"9999999999",
    "short-code": b" 99999 ",
    "pound": "£".encode(),
    "euro": "€".encode(),
}
_SUBJECT_MARKS = {
    "exclamation": "!",
    "question": r"\?",
    "money": "[$£€]",
    "percent": "%",
    "gap": r"\S {5}",
    "shout": "[A-Z]{4}",
    "trailing-code": r"\d{3}\w{0,10}\W{0,3}$",
    "symbol": "[\u2600-\u27bf\U0001f300-\U0001faff]",
}
_SUBJECT_PATTERNS = {name: re.compile(pattern) for name, pattern in _SUBJECT_MARKS.items()}
_URL_PARTS = re.compile(r"(?:(\w{1,12}):/*)?(?:([^/?#]*)@)?([^/?#:]*)(:\d+)?")
_SHOWN_HOST = re.compile(r"(?:https?://|www\.)([\w.-]+)")
_SHORTENERS = frozenset(["bit.ly", "tinyurl.com", "goo.gl", "t.co", "ow.ly", "is.gd", "cutt.ly"])
_MOST_ATTRIBUTES = 10_000
_STYLES = {
    "hidden": r"display: ?none|visibility: ?hidden|opacity: ?0(?![.\d])",
    "tiny-text": r"font-size: ?[012](?:px|pt|[;\"'])",
    "large-text": r"size=\"?(?:[5-7]|\+[2-4])(?!\d)",
    "red-text": r"color[=:][\" ]?(?:#?ff0000|red)",
    "blue-text": r"color[=:][\" ]?(?:#?0000ff|blue)",
    "yellow": r"color[=:][\" ]?(?:#?ffff00|yellow)",
    "password-field": r"type=\"?password",
    "event-handler": r" on(?:load|click|mouseover|error)=",
}
# Layout tags all say "this is HTML" together, and then condemn every unseen newsletter.
_ACTIVE_TAGS = frozenset(
    ["form", "iframe", "frame", "script", "object", "embed", "marquee", "blink"]
)
_RUNNABLE = "exe scr pif bat com cmd vbs js jar lnk hta msi ps1 iso docm xlsm"


def punctuation(mail: PreparedMail) -> set[str]:
    shape = mail.prose[:_OPENING].translate(_TO_SHAPE)
    found = {name for name, literal in _MARKS.items() if literal[0] in shape and literal in shape}
    capitals = shape.count(b"A")
    letters = capitals + shape.count(b"a")
    if letters >= 20:
        found |= {f"capitals>={n}%" for n in (10, 20, 40) if capitals * 100 >= n * letters}
    for name, literal in (("exclamations", b"!"), ("prices", b"$9"), ("shouts", b" AAAA")):
        if (amount := shape.count(literal)) >= 3:
            found |= {f"{name}>={least}" for least in (3, 10) if amount >= least}
    if b"\n>" in mail.prose:
        found.add("quotation")
    found |= {f"subject-{n}" for n, mark in _SUBJECT_PATTERNS.items() if mark.search(mail.subject)}
    if mail.subject.isupper():
        found.add("subject-capitals")
    return {f"punctuation:{name}" for name in found}


def links(mail: PreparedMail) -> set[str]:
    anchors = [link for page in mail.message.pages for link in page.links]
    targets = dict.fromkeys([*mail.urls, *(link.target[:500] for link in anchors)])
    found: set[str] = set()
    for target in list(targets)[:MOST_LINKS]:
        if target[:7].lower() == "mailto:":
            found.add("mailto-with-subject" if "subject=" in target.lower() else "mailto")
        else:
            found |= _address_cues(*_parts(target))
    for link in anchors[:MOST_LINKS]:
        shown = _SHOWN_HOST.match(link.shown[:200].lower())
        if shown and site(shown[1]) != site(_parts(link.target[:500])[2]):
            found.add("shows-another-site")
    return {f"links:{name}" for name in found}


def _parts(url: str) -> tuple[str, ...]:
    match = _URL_PARTS.match(url.lower())
    return match.groups("") if match else ("",) * 4


@lru_cache(maxsize=10_000)
def _address_cues(scheme: str, user: str, host: str, port: str) -> frozenset[str]:
    if scheme in ("javascript", "data", "cid"):
        return frozenset([scheme])
    if not scheme and not host.startswith("www."):
        return frozenset()
    extras = {name for name, seen in (("user", user), ("port", port)) if seen}
    return frozenset(_host_cues(host.rstrip(".,;)")) | extras)


def _host_cues(host: str) -> set[str]:
    if IP_ADDRESS.fullmatch(host) or host.isdigit():
        return {"ip-address"}
    if "%" in host:
        return {"escaped-host"}
    name = site(host)
    found = {f"site={name}", f"ending={name.rpartition('.')[2]}"}
    cues = {
        "shortener": name in _SHORTENERS,
        "punycode": "xn--" in host,
        "digit-in-site": any(map(str.isdigit, name)),
        "hyphen-in-site": "-" in name,
        "long-site": len(name) > 18,
    }
    return found | {cue for cue, seen in cues.items() if seen}


def html(mail: PreparedMail) -> set[str]:
    pages = mail.message.pages
    if not pages:
        return set()
    found = {f"tag={tag}" for page in pages for tag in page.tags & _ACTIVE_TAGS}
    attributes = ">".join(page.attributes for page in pages)[:_MOST_ATTRIBUTES]
    found |= {name for name, pattern in _STYLES.items() if re.search(pattern, attributes)}
    images = sum(link.tag == "img" for page in pages for link in page.links)
    found.add("images" if images else "no-images")
    if images and len(mail.words) < 40:
        found.add("mostly-images")
    if "type=text/plain" not in mail.message.structure:
        found.add("no-plain-part")
    return {f"html:{name}" for name in found}


def attachments(mail: PreparedMail) -> set[str]:
    """The files attached, and the types and encodings of all parts."""
    found = set(mail.message.structure)
    for attachment in mail.message.attachments:
        _, *endings = attachment.name.lower().strip().split(".")
        found.add("file")
        if endings:
            found.add(f"ending={endings[-1][:8]}")
            if endings[-1] in _RUNNABLE.split():
                found.add("disguised-program" if len(endings) > 1 else "program")
    return {f"attachments:{name}" for name in found}
