"""Text for plots: drawn as typed, in a font that has its letters, and wrapped to a width in points."""

import re
from collections.abc import Iterable
from functools import cache, lru_cache

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from partita.present.formats import shortened

TEXT, SMALL = 9, 8
"""Nothing is smaller than `SMALL`, which still prints above 7 points on a page."""
LEADING = 1.25
"""The height of a line, for a text of size 1."""
_FALLBACKS = (
    "Noto Sans CJK JP",
    "Noto Sans CJK SC",
    "Hiragino Sans",
    "PingFang SC",
    "Microsoft YaHei",
    "Malgun Gothic",
)
_WORDS = re.compile(r"(?:[=<>≤≥] )?[^ ]+ *| +")
"""A sign stays with the word after it."""
_PARTS_OF_WORD = re.compile(r"[^_\-/.…]*[_\-/.…]+ *|.+")


@cache
def _fallback_fonts() -> list[str]:
    """Installed fonts for the scripts that matplotlib's own lacks."""
    return [name for name in _FALLBACKS if name in font_manager.get_font_names()]


def add_fallback_fonts(owner: Axes | Figure) -> None:
    """Text by text, since matplotlib's settings belong to the user."""
    for text in owner.findobj(Text) if _fallback_fonts() else ():
        text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *_fallback_fonts()])))


@lru_cache(4096)
def _advance(font_file: str, letter: str) -> float:
    font = font_manager.get_font(font_file)
    if not font.get_char_index(ord(letter)):
        return 1.0
    font.set_size(text_to_path.FONT_SCALE, text_to_path.DPI)
    return float(font.load_char(ord(letter)).linearHoriAdvance / 65536 / text_to_path.FONT_SCALE)


@lru_cache(4096)
def _width(font_file: str, line: str) -> float:
    return sum(_advance(font_file, letter) for letter in line)


class Font:
    """Measures text without drawing it, so that a figure can be sized before it is made."""

    def __init__(self, size: float = TEXT, weight: str = "normal") -> None:
        self.size, self._file = size, font_manager.findfont(font_manager.FontProperties(weight=weight))

    def width(self, *texts: str) -> float:
        """That of the widest line."""
        lines = (line for text in texts for line in text.split("\n"))
        return self.size * max((_width(self._file, line) for line in lines), default=0)

    def height(self, *texts: str) -> float:
        """That of the tallest text."""
        return self.size * LEADING * max((text.count("\n") + 1 for text in texts), default=1)

    def wrapped(self, text: str, width: float) -> str:
        """Lines that matplotlib draws as typed, never as mathematics."""
        lines, used = [""], 0.0
        for piece in self._pieces(text, width):
            if lines[-1] and used + self.width(piece.rstrip()) > width:
                lines, used = [*lines, ""], 0.0
            lines[-1] += piece
            used += self.width(piece)
        return "\n".join(line.rstrip() for line in lines).replace("$", r"\$")

    def _pieces(self, text: str, width: float) -> Iterable[str]:
        """Words. One that is too long breaks at its punctuation, or else anywhere."""
        for word in _WORDS.findall(text):
            for part in [word] if self.width(word.rstrip()) <= width else _PARTS_OF_WORD.findall(word):
                yield from [part] if self.width(part.rstrip()) <= width else part

    def fitted(self, labels: Iterable[object], width: float, n_lines: int = 2) -> list[str]:
        """The labels wrapped, and where need be shortened in such a way that they stay distinct."""
        texts, most = list(map(str, labels)), int(n_lines * width / (0.5 * self.size))
        while True:
            short = shortened(texts, most)
            lines = [self.wrapped(short[text], width) for text in texts]
            if most <= 16 or all(text.count("\n") < n_lines for text in lines):
                return lines
            most = int(0.9 * most)
