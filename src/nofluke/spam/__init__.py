"""A spam filter. The names in ``__init__.pyi`` load on first use, since delivery starts Python
once a message.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
