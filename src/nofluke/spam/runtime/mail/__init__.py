"""Stored mail to decoded messages, in time linear in their size, however broken they are.

The standard library takes quadratic time on some headers; see benchmarks/spam_headers.py.

Stored models depend on this text and on the limits. Mend what decodes wrongly, but leave the
reading of sound mail as it is.
"""
