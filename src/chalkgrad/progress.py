"""A progress bar for work that takes a while."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

PATIENCE = 0.3
"""Seconds before a bar appears, so that quick work neither flickers nor imports anything."""


@contextmanager
def progress_bar(label: str, total: int, enabled: bool = True) -> Iterator[Callable[..., None]]:
    """Yields `advance(count=1, note="")`. The bar is on standard error, if that is a terminal."""
    start, done, shown = time.monotonic(), 0, None
    enabled = enabled and sys.stderr is not None and sys.stderr.isatty()

    def advance(count: int = 1, note: str = "") -> None:
        nonlocal done, shown
        done += count
        if shown is not None:
            shown.current_item = note
            shown.update(count)
        elif enabled and time.monotonic() - start > PATIENCE:
            import click

            shown = stack.enter_context(
                click.progressbar(
                    length=total, label=label, file=sys.stderr, item_show_func=lambda note: note
                )
            )
            shown.update(done)

    with ExitStack() as stack:
        yield advance
