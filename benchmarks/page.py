"""The lesson page: the time to write it, beside the PyTorch script, and its size."""

import tempfile
from pathlib import Path

from timing import CHALKGRAD, TORCH_SCRIPT, best, report

PEER = "PyTorch script"
PROBLEMS = ("first-example", "mazur", "lstm")

with tempfile.TemporaryDirectory() as folder:
    pages = {name: Path(folder, f"{name}.html") for name in PROBLEMS}
    commands = {
        f"Page of {name}": [*CHALKGRAD, "explain", name, "-o", page] for name, page in pages.items()
    }
    report(best({PEER: TORCH_SCRIPT, **commands}, repeats=3), PEER)
    print("\n| Page | KB |\n|---|--:|")
    for name, page in pages.items():
        print(f"| {name} | {page.stat().st_size / 1000:.0f} |")
