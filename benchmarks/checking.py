"""`check` beside `explain`, and against the length of the notes.

    python benchmarks/checking.py [NOTES]

NOTES are on the first example. Without them, the lesson's own Markdown is checked.
"""

import sys
import tempfile
import time
from pathlib import Path

from timing import CHALKGRAD, best, report

import chalkgrad as cg
from chalkgrad.checking.clauses import value_of


def notes_of(steps):
    return cg.explain("mazur", steps, every_step=True).markdown()


def seconds_to_check(text):
    value_of.cache_clear()
    start = time.process_time()
    assert cg.check("mazur", text)
    return time.process_time() - start


with tempfile.TemporaryDirectory() as folder:
    notes, faulty = Path(folder, "notes.md"), Path(folder, "faulty.txt")
    cg.explain().save(notes)
    faulty.write_text("W1_new = [[0.3640625, 0.028125], [0.178125, 0.35625]]")
    check = [*CHALKGRAD, "check", "first-example"]
    commands = {
        "explain": [*CHALKGRAD, "explain"],
        "check: the worked example": [*check, *(sys.argv[1:] or [notes])],
        "check: a mistake in an unwritten step": [*check, faulty],
    }
    report(best(commands, statuses=(0, 1)), "explain")

print("\n| Steps | Kilobytes | CPU seconds | ms per kilobyte |\n|--:|--:|--:|--:|")
for steps in (4, 16, 64):
    text = notes_of(steps)
    seconds, size = min(seconds_to_check(text) for _ in range(2)), len(text) / 1000
    print(f"| {steps} | {size:,.0f} | {seconds:.3f} | {1000 * seconds / size:.2f} |")
