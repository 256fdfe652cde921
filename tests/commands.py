"""Running chalkgrad as a user does, and skipping where a machine lacks an outside program."""

import os
import subprocess
import sys

import pytest


def run(*arguments, cwd=None, **environment):
    command = [sys.executable, "-m", "chalkgrad", *map(str, arguments)]
    return subprocess.run(
        command,
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def needs(found, name):
    """A missing program skips the test, except in CI."""
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")
