"""Stored mail to decoded messages, in time linear in their size, however broken they are."""
