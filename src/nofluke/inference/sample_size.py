"""What every answer to "how much more data would settle it?" has in common."""

POWER = 0.8
# Past this many times today's data, the number would mean little.
OUT_OF_REACH = 100


def rounded(needed: int) -> int:
    """To two digits, since it rests on an estimated variance."""
    return round(needed, 2 - len(str(needed)))


def amount(needed: int, now: int, plural: str) -> str:
    """'about 1,200 rows', or 'over 100 times as many rows'."""
    if needed > OUT_OF_REACH * max(now, OUT_OF_REACH):
        return f"over {OUT_OF_REACH} times as many {plural}"
    return f"about {max(rounded(needed), now + 1):,} {plural}"
