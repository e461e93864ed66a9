"""A user's file or frame becomes a typed table."""

from nofluke.tables.reader import read_table
from nofluke.tables.table import Table

__all__ = ["Table", "read_table"]
