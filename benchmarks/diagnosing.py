"""How often `check` accuses right work, finds the first wrong step, and names the mistake.

python benchmarks/diagnosing.py [HONEST_SHEETS SHEETS_WITH_A_MISTAKE]
"""

import sys
from pathlib import Path

import chalkgrad as cg

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import learners

honest, planted = map(int, sys.argv[1:] or (2000, 1025))
print("| Measure | Sheets | Result |\n|---|--:|--:|")
for uneven, places in (False, "places"), (True, "places, different for each quantity"):
    alarms = sum(not learners.is_passed(seed, cg.check, uneven) for seed in range(honest))
    print(f"| False alarms on right work, 2 to 6 {places} | {honest:,} | {alarms} |")
    scores = [learners.score(seed, cg.check, uneven) for seed in range(planted)]
    for k, measure in enumerate(["First wrong step found", "Planted mistake first, or tied"]):
        rate = sum(score[k] for score in scores) / planted
        print(f"| {measure}, 4 to 6 {places} | {planted:,} | {rate:.1%} |")
