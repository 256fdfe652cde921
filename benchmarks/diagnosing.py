"""How often `check` accuses right work, finds the first wrong step, and names the mistake.

python benchmarks/diagnosing.py [HONEST_SHEETS SHEETS_WITH_A_MISTAKE]
"""

import sys
from pathlib import Path

import chalkgrad as cg

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import learners

honest, planted = map(int, sys.argv[1:] or (2000, 1025))
alarms = sum(not learners.is_passed(seed, cg.check) for seed in range(honest))
scores = [learners.score(seed, cg.check) for seed in range(planted)]
print("| Measure | Sheets | Result |\n|---|--:|--:|")
print(f"| False alarms on right work, 2 to 6 places | {honest:,} | {alarms} |")
for k, measure in enumerate(["First wrong step found", "Planted mistake first, or tied"]):
    print(f"| {measure}, 4 to 6 places | {planted:,} | {sum(s[k] for s in scores) / planted:.1%} |")
