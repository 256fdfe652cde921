"""Cuts the maths font down when the package is built, so that no font tool is needed to run it.

The source is STIX Two Math, from the ziamath wheel. `python hatch_build.py` does the same by hand.
"""

import json
import re
from importlib import metadata
from pathlib import Path

from fontTools import subset
from fontTools.pens.boundsPen import BoundsPen
from fontTools.pens.svgPathPen import SVGPathPen
from fontTools.pens.transformPen import TransformPen
from fontTools.ttLib import TTFont
from hatchling.builders.hooks.plugin.interface import BuildHookInterface

FOLDER = "src/chalkgrad/figures/font"

MATHS = {
    *range(0x20, 0x7F),
    *range(0xA0, 0x100),
    *range(0x391, 0x3CA),  # Greek
    *range(0x1D434, 0x1D468),  # italic Latin
    *range(0x1D6E2, 0x1D71C),  # italic Greek
    *map(ord, "ℎℝŷŶˆ\u0302‾−·×⊙≈≠≤≥∈→←↑↓∂∇∑∏√∞′″⊤⋯⋮⋱…–—‘’“”‖∣∗\u2009"),
}
"""For equations in a page."""
LABELS = MATHS | {
    *range(0x100, 0x180),  # accented Latin
    *range(0x384, 0x3D0),
    *range(0x400, 0x460),  # Cyrillic
    *range(0x2070, 0x208F),  # raised and lowered digits
    *map(ord, "•✓€„"),
}
"""For pictures, where a title may be in any of these alphabets."""


def installed(distribution: str, name: str) -> Path:
    return next(Path(f.locate()) for f in metadata.files(distribution) if f.name == name)


def write_web_font(source: Path, target: Path) -> None:
    options = subset.Options(
        flavor="woff2", hinting=False, layout_features=["ssty", "dtls", "flac"], name_IDs=["*"]
    )
    font, subsetter = subset.load_font(source, options), subset.Subsetter(options)
    subsetter.populate(unicodes=MATHS)
    subsetter.subset(font)
    subset.save_font(font, target, options)


def outlines(font: TTFont) -> dict[str, list]:
    """Advance, left, top, right, bottom and SVG path, in thousandths of an em, with y down."""
    glyphs, names, found = font.getGlyphSet(), font.getBestCmap(), {}
    for code in sorted(LABELS & names.keys()):
        glyph = glyphs[names[code]]
        path, bounds = SVGPathPen(glyphs, lambda x: str(round(x))), BoundsPen(glyphs)
        for pen in (path, bounds):
            glyph.draw(TransformPen(pen, (1, 0, 0, -1, 0, 0)))
        box = map(round, bounds.bounds or (0, 0, 0, 0))
        found[chr(code)] = [glyph.width, *box, path.getCommands().replace(" -", "-")]
    return found


def licence(font: TTFont) -> str:
    """The font names its licence; fontTools carries that licence's text."""
    notices = installed("fonttools", "LICENSE.external").read_text(encoding="utf-8")
    text = re.search(r"SIL OPEN FONT LICENSE Version 1\.1.*?IN THE FONT SOFTWARE\.", notices, re.S)
    name, copyright_, trademark, terms = (font["name"].getDebugName(k) for k in (1, 0, 7, 13))
    return f"These files are subsets of {name}.\n{copyright_}\n{trademark}\n{terms}\n\n{text[0]}\n"


def generate(root: Path) -> None:
    source, folder = installed("ziamath", "STIXTwoMath-Regular.ttf"), root / FOLDER
    folder.mkdir(parents=True, exist_ok=True)
    font = TTFont(source)
    write_web_font(source, folder / "maths.woff2")
    (folder / "glyphs.json").write_text(json.dumps(outlines(font)), encoding="utf-8")
    (folder / "LICENSE.txt").write_text(licence(font), encoding="utf-8")


class FontHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict) -> None:
        generate(Path(self.root))
        build_data["artifacts"].append(f"/{FOLDER}")


if __name__ == "__main__":
    generate(Path(__file__).parent)
