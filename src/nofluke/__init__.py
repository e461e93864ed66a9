"""Is this gain real, and what should I do next?

The public names are listed in ``__init__.pyi``. Each loads on first use, so that
``import nofluke`` stays quick.
"""

import lazy_loader

__version__ = "0.2.0"

__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = sorted({*_names} - {"compat", "presets", "results", "spam"})
