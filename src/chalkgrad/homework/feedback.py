"""One student's feedback page."""

from collections.abc import Iterator
from html import escape

from chalkgrad.checking.answers import Finding
from chalkgrad.checking.mistakes import MISTAKES
from chalkgrad.documents import html
from chalkgrad.documents.model import Block, Paragraph, Statements
from chalkgrad.homework.assignment import Terms
from chalkgrad.homework.credit import Result
from chalkgrad.homework.marking import Script, questions
from chalkgrad.homework.question import Question, decimal
from chalkgrad.homework.reports import styles, table
from chalkgrad.typeset.chains import Chain, Link
from chalkgrad.typeset.mathml import math
from chalkgrad.typeset.numerals import grid
from chalkgrad.typeset.tree import Node, Num, Words

COMMENTS = {
    "right": "Right",
    "carried": "Follows from your earlier value",
    "trivial": "Not credited",
    "wrong": "Wrong",
    "coarse": "Rounded too far",
    "unfinished": "Unfinished",
    "unread": "Could not be read",
    "blank": "Not answered",
}
UNMARKED = {
    "missing": "No answers were found for you.",
    "duplicate": "You handed in several answers that differ, so none is marked yet.",
    "unreadable": "Your answers could not be read, so they are not marked yet.",
}


def feedback_page(terms: Terms, script: Script) -> str:
    title = f"{terms.title}: feedback"
    body = [html.header_html(title, " · ".join(filter(None, (script.name, script.id))))]
    if script.variant and script.mark is not None:
        question, full = Question(terms, script.variant), sum(questions(terms).values())
        rows = (_row(question, result) for result in script.results)
        body.append(
            f'<div class="card"><p class="total">{decimal(script.mark)} out of {decimal(full)}</p>'
            + table(("Quantity", "Your answer", "", "#Points"), rows)
            + "</div>"
        )
        body += _explanations(question, script)
    else:
        body.append(f'<p class="card">{UNMARKED[script.status]} Please ask your teacher.</p>')
    return html.page(title, "\n".join(body), styles())


def _row(question: Question, result: Result) -> tuple[str, ...]:
    q = question.problem.derivation().quantities.get(result.name)
    name = math(question.shown.symbols.of(q)) if q and not question.planted else result.name
    given = " ".join(math(_written(question, finding)) for finding in result.findings[:3])
    comment = (
        f'<span class="{"update" if result.earned else "wrong"}">{COMMENTS[result.outcome]}</span>'
    )
    points = f"{decimal(result.earned)} / {decimal(result.points)}"
    return name, given or escape(result.note), comment, points


def _written(question: Question, finding: Finding) -> Node:
    answer, view = finding.answer, question.shown.view
    q = answer.quantity

    def cell(i: int, j: int) -> Node:
        if (entry := answer.entries.get((i, j))) is None:
            return Words("?")
        return _numeral(f"{entry.value * view.scale(q) + 0.0:.9g}")

    return grid(q.shape, view.flipped(q), cell)


def _numeral(digits: str) -> Node:
    return Num(digits.replace("-", "−"))


def _explanations(question: Question, script: Script) -> Iterator[str]:
    """Of each quantity that lost its points: why, and the right work."""
    if question.planted:
        line = question.solution[question.planted.line - 1 :][:1]
        work = "".join(html.blocks_html(card.blocks) for card in line)
        verdict = f"<p>{escape(question.verdict)}</p>"
        yield f'<article class="card"><h3>The mistake</h3>{verdict}{work}</article>'
        return
    lost = [result for result in script.results if not result.earned]
    if lost:
        yield "<h2>Where points were lost</h2>"
    for result in lost:
        card = question.worked(result.name)
        blocks = [*_why(question, result), Paragraph(("The right work: ", *card.why)), *card.blocks]
        title = html.prose_html(card.title)
        yield f'<article class="card"><h3>{title}</h3>{html.blocks_html(blocks)}</article>'


def _why(question: Question, result: Result) -> Iterator[Block]:
    for k, mistake in enumerate(MISTAKES[name] for name in result.mistakes[:2]):
        lead = "The same numbers come of another mistake. " * k
        yield Paragraph((f"{lead}{mistake.message} {mistake.reason}",))
    if result.note:
        yield Paragraph((result.note,))
    if finding := next((f for f in result.findings if f.verdict == "wrong"), None):
        q, view, digits = finding.answer.quantity, question.shown.view, question.terms.digits
        items = [Chain(Words("yours"), (Link("=", _written(question, finding), "result"),))]
        gaps = zip(finding.expected.entries, finding.true.entries, strict=True)
        if any(abs(float(a) - float(b)) > 20 * 10.0**-digits for a, b in gaps):
            due = view.shown(q, finding.expected)
            own = grid(due.shape, False, lambda i, j: _numeral(decimal(float(due[i, j]), digits)))
            items.append(Chain(Words("from your earlier values"), (Link("≈", own, "result"),)))
        yield Statements(tuple(items))
