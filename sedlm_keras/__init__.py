"""Sound event detection with a language model of which sound follows which.

The public names are listed in `__init__.pyi`, and imported on first use, so importing the package starts no backend.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
