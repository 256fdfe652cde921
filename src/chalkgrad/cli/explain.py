"""`chalkgrad explain`."""

from pathlib import Path
from typing import Any

import click

from chalkgrad import files
from chalkgrad.api.explaining import TEXT_FORMATS, explain
from chalkgrad.calculus.digits import DEFAULT_DIGITS
from chalkgrad.cli.options import (
    FILE,
    problem_or_expression,
    set_option,
    terminal_width,
    wants_colour,
)
from chalkgrad.documents.presentation import IN_FULL, STYLES
from chalkgrad.typeset.notation import NOTATIONS


@click.command()
@click.argument("arguments", nargs=-1, metavar="[PROBLEM]")
@click.option(
    "--expr", metavar="EQUATIONS", help='In place of a file: --expr "f = (x + y) * z" x=-2 y=5 z=-4'
)
@click.option("--steps", default=1, metavar="N", help="How many updates to work out.")
@click.option(
    "--from-step", type=int, metavar="N", help="Train up to this step, and work out from there."
)
@click.option(
    "--every-step", is_flag=True, help=f"Write out every update, even of more than {IN_FULL}."
)
@click.option(
    "--style",
    default="matrices",
    metavar="NAME",
    help="; ".join(f"{k}: {v}" for k, v in STYLES.items()) + ".",
)
@click.option("--focus", metavar="WEIGHT", help="Follow one weight alone, such as 'W1[2,1]'.")
@click.option("--notation", metavar="NAME", help=f"One of: {', '.join(NOTATIONS)}.")
@click.option(
    "--digits",
    default=DEFAULT_DIGITS,
    show_default=True,
    help="Decimal places; significant digits below 1.",
)
@click.option("--fractions", is_flag=True, help="Write exact values as fractions.")
@click.option(
    "--round-as-you-go",
    is_flag=True,
    help="Round each result before it is used, as with a calculator.",
)
@click.option(
    "--format",
    "form",
    type=click.Choice(list(TEXT_FORMATS.values()), case_sensitive=False),
    help="What to print. [default: text]",
)
@click.option("--fragment", is_flag=True, help="LaTeX without its preamble.")
@click.option("-o", "--output", type=FILE, help="A file, in the format of its extension.")
@set_option
def command(
    arguments: tuple[str, ...],
    expr: str | None,
    form: str | None,
    fragment: bool,
    output: Path | None,
    settings: tuple[str, ...],
    **options: Any,
) -> None:
    """Work out a training step in full. Alone, it works the first example."""
    lesson = explain(problem_or_expression(arguments, expr, settings), **options)
    if output and (not form or TEXT_FORMATS.get(output.suffix.lower()) == form):
        lesson.save(output, fragment=fragment)
        return
    if output and output.suffix:
        raise click.UsageError(f"--format {form} does not agree with {output}. Leave --format out.")
    if form == "latex" or (fragment and not form):
        text = lesson.latex(fragment)
    elif form in (None, "text"):
        text = lesson.text(terminal_width(), wants_colour() and not output)
    else:
        text = getattr(lesson, str(form))()
    if output:
        files.write(output, text, lesson.problem.files)
    else:
        click.echo(text, nl=False, color=True)
