"""The colours of charts. They stay apart for colour-blind readers."""

INK = "#1f2937"
MUTED = "#6b7280"
FAINT = "#e5e7eb"
BLUE = "#2563a8"
ORANGE = "#d9730d"
GREEN = "#12805c"
RED = "#c2362b"
SERIES = (BLUE, ORANGE, GREEN, "#9b59b6", "#56b4e9", RED, "#b59f00", "#8c564b", "#e377c2", MUTED)
VERDICT_COLOURS = {"better": GREEN, "worse": RED, "equivalent": BLUE, "inconclusive": MUTED}
