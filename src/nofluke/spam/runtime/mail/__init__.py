"""Stored mail to decoded messages, in time linear in their size, however broken they are.

Stored models depend on this text and on the limits. Mend what decodes wrongly, but leave the
reading of sound mail as it is.
"""
