"""When a message was sent and when it arrived."""

import re
from datetime import UTC, datetime

from nofluke.spam.runtime.mail.headers import Headers

# `email.utils` reads dates too, but importing it costs a fifth of a whole delivery.
_DATE = re.compile(
    r"(\d\d?)[\s-]+([a-z]{3})[a-z]*[\s-]+(\d{2,4})\s+(\d\d?):(\d\d?)(?::(\d\d?))?\s*([+-]\d{4}|\w*)",
    re.ASCII,
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ZONES = {"edt": -4, "est": -5, "cdt": -5, "cst": -6, "mdt": -6, "mst": -7, "pdt": -7, "pst": -8}


def timestamp(text: str) -> int | None:
    """Seconds since 1970 of a date in a header, or None if it cannot be read."""
    match = _DATE.search(text[:100].lower())
    if not match:
        return None
    day, month, written_year, hour, minute, second, zone = match.groups("0")
    year = int(written_year)
    if len(written_year) == 2:
        year += 2000 if year < 69 else 1900
    try:
        clock = (int(hour), int(minute), min(int(second), 59))
        moment = datetime(year, _MONTHS.index(month) + 1, int(day), *clock, tzinfo=UTC)
    except ValueError:
        return None
    if zone[:1] in ("+", "-"):
        offset = int(zone[0] + "1") * (int(zone[1:3]) * 3600 + int(zone[3:]) * 60)
    else:
        offset = _ZONES.get(zone, 0) * 3600
    return int(moment.timestamp()) - offset


def arrival(headers: Headers) -> int | None:
    """When the message arrived, by the recipient's own clock if the Received chain gives it."""
    dates = [line.rpartition(";")[2] for line in headers.get("received", [])]
    stamps = map(timestamp, [*dates, *headers.get("date", [])])
    return next((stamp for stamp in stamps if stamp is not None and stamp > 0), None)
