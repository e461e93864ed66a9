"""How people mark a missing value. All are in lower case."""

# No real label looks like these, so they are missing in every column.
MISSING_ANYWHERE = (
    "?",
    "？",
    "#n/a",
    "#div/0!",
    "#name?",
    "#null!",
    "#num!",
    "#ref!",
    "#value!",
    "#nv",
    "<na>",
    "\\n",
)
# Missing among numbers and dates, but possibly real among labels: NA is Namibia.
MISSING_WORDS = ("na", "n/a", "n.a.", "nan", "-nan", "nat", "null")
MISSING_NUMBER = (*MISSING_ANYWHERE, *MISSING_WORDS, "-", "--", "---", "–", "—", "－", ".", "..")

# What the reader of workbooks puts in such a cell.
UNSAVED = "formula with no saved value"
