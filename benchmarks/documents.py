"""PDF, slides and animation: the time to write each, beside the PyTorch script, and its size.

The first example's PDFs should take less time than the script, and its GIF under 8 times as long.
"""

import tempfile
from pathlib import Path

from timing import CHALKGRAD, TORCH_SCRIPT, best, report

PEER = "PyTorch script"
JOBS = {
    "Handout": ("handout.pdf",),
    "Slides": ("slides.pdf", "--slides"),
    "GIF": ("lesson.gif",),
    "MP4": ("lesson.mp4",),
}

with tempfile.TemporaryDirectory() as folder:
    commands = {
        job: [*CHALKGRAD, "explain", "first-example", "-o", Path(folder, name), *options]
        for job, (name, *options) in JOBS.items()
    }
    report(best({PEER: TORCH_SCRIPT, **commands}, repeats=2), PEER)
    print("\n| File | KB |\n|---|--:|")
    for job, (name, *_) in JOBS.items():
        print(f"| {job} | {Path(folder, name).stat().st_size / 1000:.0f} |")
