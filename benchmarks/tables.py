"""Loading a million rows of ten columns, as a whole process, beside pandas."""

import sys
import tempfile
from pathlib import Path

from timing import best, report, run

ROWS = 1_000_000
WRITE = """
import sys, numpy as np, pandas as pd
table = pd.DataFrame(np.random.default_rng(0).normal(size=(int(sys.argv[1]), 10)).round(6))
table.columns = list("abcdefghij")
table.to_csv(sys.argv[2], index=False)
table["j"] = np.where(table["j"] > 0, "yes", "no")
table.to_csv(sys.argv[3], index=False, sep=";", decimal=",")
"""
LOAD = """
import sys, chalkgrad as cg
problem = cg.Problem(data=sys.argv[1], layers=[{"size": 1}], batch_size=32, **eval(sys.argv[2]))
assert len(problem.samples.arrays()[0]) + len(problem.samples.held_out) == int(sys.argv[3])
"""
PANDAS = "import sys, pandas; pandas.read_csv(sys.argv[1]).to_numpy()"

with tempfile.TemporaryDirectory() as folder:
    plain, european = Path(folder, "plain.csv"), Path(folder, "european.csv")
    run([sys.executable, "-c", WRITE, ROWS, plain, european])
    load = [sys.executable, "-c", LOAD]
    commands = {
        "pandas": [sys.executable, "-c", PANDAS, plain],
        "load": [*load, plain, {"scale": "none"}, ROWS],
        "load, hold out and scale": [*load, plain, {"holdout": 0.2}, ROWS],
        "load with decimal commas and labels": [*load, european, {"scale": "none"}, ROWS],
    }
    report(best(commands, repeats=1), "pandas")
