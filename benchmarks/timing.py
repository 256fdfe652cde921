"""What the benchmarks share: whole processes, timed in turn, beside a peer."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

HERE = Path(__file__).parent
CHALKGRAD = [sys.executable, "-m", "chalkgrad"]
TORCH_SCRIPT = [sys.executable, str(HERE / "torch_first_example.py")]
SLOWING = ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE", "PYTHONDONTWRITEBYTECODE")
ENVIRONMENT = {name: value for name, value in os.environ.items() if name not in SLOWING}


def run(command, statuses=(0,)):
    """Seconds and peak megabytes of one process."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            [str(part) for part in command],
            env=ENVIRONMENT,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            errors.seek(0)
            raise SystemExit(f"{command} failed:\n{errors.read().decode()}")
    return seconds, usage.ru_maxrss / 1024


def best(commands, repeats=5, statuses=(0,)):
    """The least seconds and megabytes of each named command. They take turns, after a warm-up."""
    rounds = [
        {name: run(command, statuses) for name, command in commands.items()}
        for _ in range(repeats + 1)
    ]
    return {name: min(results[name] for results in rounds[1:]) for name in commands}


def report(results, peer):
    """A Markdown table, with each time as a multiple of the peer's."""
    print(f"| Job | Seconds | Peak MB | Time ÷ {peer} |\n|---|--:|--:|--:|")
    for name, (seconds, megabytes) in results.items():
        print(f"| {name} | {seconds:.3f} | {megabytes:.0f} | {seconds / results[peer][0]:.2f} |")
