"""Typst source or an SVG picture, as PDF or PNG. Only Typst's own fonts are used."""

import threading
from functools import cache
from typing import Any

from chalkgrad.typeset.typst import quoted

SVG_UNITS_PER_INCH = 96
_thread = threading.local()
"""A compiler is worth keeping, but only one thread can use it."""


def pdf(source: str, tagged: bool = True) -> bytes:
    """The same source gives the same bytes. Tags help screen readers, and take time."""
    undated = "#set document(date: none)\n" + source
    result: bytes = _compiled(undated, format="pdf", pdf_tags=tagged)
    return result


def pngs(source: str, ppi: float = 144) -> list[bytes]:
    """A picture of each page."""
    pages = _compiled(source, format="png", ppi=ppi)
    return pages if isinstance(pages, list) else [pages]


def image(svg: str, options: str = "") -> str:
    """The Typst expression that shows a picture. `options` are more arguments, such as a width."""
    return f'image(bytes({quoted(svg)}), format: "svg", {options})'


def svg_to_pdf(svg: str) -> bytes:
    """One page, of the picture's size."""
    return pdf(_alone(svg))


def svg_to_png(svg: str, scale: float = 2) -> bytes:
    """With `scale` pixels for each unit of the picture's width and height."""
    return pngs(_alone(svg), SVG_UNITS_PER_INCH * scale)[0]


def _alone(svg: str) -> str:
    return f"#set page(width: auto, height: auto, margin: 0pt)\n#{image(svg)}"


def _compiled(source: str, **options: Any) -> Any:
    import typst

    if not hasattr(_thread, "compiler"):
        _thread.compiler = typst.Compiler(font_paths=_fonts(), ignore_system_fonts=True)
    return _thread.compiler.compile(source.encode(), **options)


@cache
def _fonts() -> Any:
    import typst

    return typst.Fonts(include_system_fonts=False)
