"""Feature scores and selectors. A saved pipeline needs only the selector, so names load lazily."""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
