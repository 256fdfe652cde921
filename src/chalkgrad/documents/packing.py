"""Keeps a large page small: what only its scripts use is compressed. web/packing.js undoes it."""

import json
import re
import zlib
from base64 import b64encode

WORTH_PACKING = 400_000
"""Characters. A page with fewer is left as it is, and so starts without a wait."""

_START, _END = "<!--scripts-->", "<!--/scripts-->"
_PART = re.compile(f"{_START}(.*?){_END}", re.DOTALL)


def for_scripts(html: str) -> str:
    """Mark whole elements that a browser without scripts does not show."""
    return f"{_START}{html}{_END}"


def packed(html: str) -> str:
    pieces = _PART.split(html)
    parts = pieces[1::2]
    if sum(map(len, parts)) < WORTH_PACKING:
        return "".join(pieces)
    data = b64encode(zlib.compress(json.dumps(parts, ensure_ascii=False).encode())).decode()
    rest = "<template data-packed></template>".join(pieces[::2])
    return f'{rest}<script type="application/octet-stream" data-packed>{data}</script>'
