"""`draw` as a whole process, beside a PyTorch script; and how a graph grows with its equations."""

import subprocess
import tempfile
from pathlib import Path

from chains import chain
from timing import CHALKGRAD, TORCH_SCRIPT, best, report

with tempfile.TemporaryDirectory() as name:
    folder, draw = Path(name), [*CHALKGRAD, "draw"]
    svg, wide = ["-o", folder / "a.svg"], folder / "wide.toml"
    subprocess.run([*CHALKGRAD, "new", "784-128-10", "-o", wide], check=True)
    jobs = {"PyTorch script": TORCH_SCRIPT}
    for kind in ("svg", "png", "pdf"):
        jobs[f"The first example as {kind.upper()}"] = [*draw, "-o", folder / f"a.{kind}"]
    jobs["784-128-10"] = [*draw, wide, *svg]
    for length in (2, 100, 300, 1000):
        (folder / f"{length}.toml").write_text(chain(length))
        jobs[f"The graph of {length:,} equations"] = [*draw, folder / f"{length}.toml", *svg]
    report(best(jobs, repeats=3), "PyTorch script")
