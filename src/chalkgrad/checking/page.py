"""The report as a page, with the place of the first mistake ringed on the diagram."""

from dataclasses import replace

from chalkgrad.checking.answers import Finding, Sheet
from chalkgrad.checking.feedback import marked
from chalkgrad.documents import html
from chalkgrad.documents.model import Document
from chalkgrad.documents.presentation import Options, Presentation
from chalkgrad.figures.diagram import diagram
from chalkgrad.figures.svg import to_svg
from chalkgrad.problem.problem import Problem


def to_page(
    problem: Problem, sheet: Sheet, report: Document, first: Finding | None, hint: bool
) -> str:
    if not first or first.answer.after:
        return html.to_html(report)
    answer = first.answer
    shown = Presentation.of(
        problem, answer.step - problem.steps_done, Options(notation=sheet.notation)
    )
    drawn = diagram(shown, len(shown.solution.updates) - 1, marked=marked(first))
    step = shown.solution.updates[-1].derivation.step_of.get(first.name)
    phase = step.phase if step else "setup"
    picture = drawn.picture("blank" if hint else step if step and shown.view.shows(step) else phase)
    caption = (
        "The ring marks the place."
        if hint
        else "The right values up to that step. The ring marks the place."
    )
    lead = replace(report, sections=report.sections[:1])
    rest = html.document_html(replace(report, sections=report.sections[1:])).partition("</header>")[
        2
    ]
    return html.to_html(lead, html.figure_html(to_svg(picture), (caption,)) + rest)
