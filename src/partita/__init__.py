"""How do these groups differ? MANOVA, discriminant analysis, group description and correspondence analysis."""

import lazy_loader

# Each name in __init__.pyi is imported when it is first used.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
