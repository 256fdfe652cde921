"""Which quantity, and which entry of it, a written name can mean."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from chalkgrad.calculus.expressions import Call, Const, Quantity, walk
from chalkgrad.calculus.optimizers import STEP_COUNT
from chalkgrad.checking import limits
from chalkgrad.checking.asides import BY_OUTPUT, LOCAL, PATHS, RESIDUAL, TERMS, asides
from chalkgrad.checking.latex import plain_text
from chalkgrad.checking.spelling import SPELLED, Spelling, is_function, spelling
from chalkgrad.problem.problem import Problem
from chalkgrad.typeset.notation import Notation
from chalkgrad.typeset.plain import plain
from chalkgrad.typeset.symbols import GREEK, Symbols, spelled
from chalkgrad.typeset.view import View

_ALIASES = {
    "L": "l e j c loss cost error etotal totalerror totalloss",
    "y_hat": "yhat ypred pred prediction output",
    "y": "target ytrue",
    "x": "input",
    "learning_rate": "alpha eta lr learningrate",
}
_PARTIAL = re.compile(r"[\s({]*[d∂]([^/]+)/[\s({]*[d∂]([^/]+)", re.IGNORECASE)
_APPLIED = re.compile(
    r"[\s{]*([^\W\d]\w*?(?:-relu)?)[\s}]*('|_?prime|_deriv(?:ative)?)?\s*\((.+)", re.IGNORECASE
)
_GRADIENT = re.compile(
    r"(?:∇|nabla)[\s_]*(.+?)(?:\s*\b[LEJC])?"
    r"|grad(?:ient)?(?: of| for)?[\s_]*(.+)|(.+?)[._]grad\b(.*)",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Meaning:
    quantity: Quantity
    place: tuple[int, ...] = ()
    """As written, from 1: an entry, a row, or nothing for the whole."""
    flipped: bool = False
    """Rows and columns are written swapped."""
    scale: int = 1
    after: bool = False
    change: bool = False
    number: Literal["", "layer", "neuron"] = ""
    """What a bare number in the name, as in `h1`, was taken for."""


class _Row(NamedTuple):
    letters: str
    numbers: tuple[str, ...]
    quantity: Quantity
    native: bool


class Names:
    """The names of a problem's quantities: a notation's symbols, then those that are typed."""

    def __init__(self, problem: Problem, notation: Notation, typed: bool = False) -> None:
        """With `typed`, only the derivation's own quantities have names."""
        self.problem, self.notation, self.derivation = problem, notation, problem.derivation()
        self.view = View(problem, notation)
        self.layers = problem.network.layers if problem.network else ()
        self._rows: dict[str, list[_Row]] = defaultdict(list)
        self._known: dict[str, tuple[Meaning, ...]] = {}
        self._about: dict[tuple[str, str], list[Quantity]] = defaultdict(list)
        quantities = [q for q in self.derivation.quantities.values() if q != STEP_COUNT]
        self.asides = () if typed else asides(problem, self.derivation).steps
        for q in (*quantities, *(s.target for s in self.asides if s.rule == BY_OUTPUT)):
            if q.of:
                self._about[q.of.name, q.kind].append(q)
        inside = [layer.b for layer in self.layers if layer.bias_inside]
        self._fill([q for q in quantities if not q.of or q.name in problem.symbols] + inside)
        self.constants = self._constants()
        self._stems = {self._stem(q) for q in quantities if q.of and q.stem}
        self.words = {*self._rows, *self._stems, *(s.letters.lower() for s in self.constants)}

    def _fill(self, quantities: list[Quantity]) -> None:
        symbols, own = Symbols(self.view), []
        for q in quantities:
            if self.view.same_as(q) == q:
                self._add(plain_text(plain(symbols.of(q))), q, native=True)
            stem = "h" if q.stem == "y_hat" and self.notation.output_is_layer else q.stem
            letter = self.problem.symbols.get(stem) or self.notation.stems.get(stem, stem)
            if q.layer and stem != "y_hat":
                own.append((letter, q))
                self._add(f"{letter} {q.layer}", q, native=True)
        for q in quantities:
            self._add(q.name, q)
            aliases = _ALIASES.get("L" if q == self.derivation.loss else q.name, "")
            for alias in (
                aliases.split() if self.layers or q.kind == "setting" else aliases.split()[:1]
            ):
                self._add(alias, q, alias=True)
        for q in (step.target for step in self.asides if step.rule == TERMS):
            for letter in "LE":
                self._add(f"{letter}_o", q)
        for letter, q in own:  # with one hidden layer, a name may go without the layer's number
            if q.layer == 1 and len(self.layers) <= (1 if q.stem == "W" else 2):
                self._add(letter, q, native=True)

    def _add(self, text: str, q: Quantity, native: bool = False, alias: bool = False) -> None:
        if not (found := spelling(text)):
            return
        letters = found.letters + found.mark
        rows = self._rows[letters.lower()]
        taken = (row for row in rows if row.numbers == found.numbers)
        if not any(
            row.quantity == q or row.letters == letters or self.layers or alias for row in taken
        ):
            rows.append(_Row(letters, found.numbers, q, native))

    def _constants(self) -> set[Spelling]:
        steps = self.derivation.steps
        names = {x.name for s in steps for x in walk(s.expression) if isinstance(x, Const)}
        names = {self.problem.symbols.get(name, name) for name in names - {"", "1/m"}} | {"m"}
        names |= {"t"} if STEP_COUNT in self.derivation.givens else set()
        return {s for name in names if (s := spelling(plain_text(plain(spelled(name).node))))}

    def _stem(self, q: Quantity) -> str:
        found = spelling(self.problem.symbols.get(q.stem, q.stem))
        return found.letters.lower() if found else ""

    def meanings(self, text: str) -> tuple[Meaning, ...]:
        if len(text) > limits.NAME:
            return ()
        if text not in self._known:
            self._known[text] = tuple(dict.fromkeys(self._meanings(text.strip())))
        return self._known[text]

    def _meanings(self, text: str) -> list[Meaning]:
        if direct := self._symbol(text):
            return [*direct, *self._residuals(text, direct)]
        whole, *via = re.split(r"(?i)(?<![a-z])via\b", text)
        if via:
            sources = {m.quantity for m in self._symbol(via[0])}
            return [
                replace(m, quantity=share, scale=1)
                for m in self._meanings(whole.rstrip("_{ "))
                for share in self._about[m.quantity.base.name, "share"]
                if (share.via and self.view.same_as(share.via) in sources) or share.via in sources
            ]
        if partial := _PARTIAL.fullmatch(text) or re.fullmatch(r"(?i)d_?(\w+?)_?d_?([^/]+)", text):
            tops, bottoms = self._symbol(partial[1]), self._symbol(partial[2])
            found = spelling(partial[1])
            is_loss = any(m.quantity == self.derivation.loss for m in tops)
            if is_loss or (not tops and found and found.letters.lower() in _ALIASES["L"].split()):
                return self._gradients(bottoms)
            if local := self._local(bottoms, {m.quantity for m in tops}):
                return local
            if factors := [f for t in tops for b in bottoms for f in self._factors(t, b)]:
                return factors
        if (applied := _APPLIED.fullmatch(text)) and (called := self._called(*applied.groups())):
            return called
        if gradient := _GRADIENT.fullmatch(text):
            return self._gradients(self._symbol("".join(filter(None, gradient.groups()))))
        return self._prefixed(text)

    def _residuals(self, text: str, direct: list[Meaning]) -> list[Meaning]:
        """`error` is the loss to some, and to others the difference between output and target."""
        if text.lower() not in ("e", "error") or direct[0].quantity != self.derivation.loss:
            return []
        return [Meaning(step.target) for step in self.asides if step.rule == RESIDUAL]

    def _factors(self, top: Meaning, bottom: Meaning) -> Iterator[Meaning]:
        """`∂z2/∂W2`, or one entry of it, such as `∂net_o1/∂w5`."""
        for step in self.asides:
            if (
                step.rule not in (LOCAL, PATHS)
                or step.roles["bottom"] != bottom.quantity
                or top.after
            ):
                continue
            q, of, place = step.target, step.roles["top"], bottom.place
            if self.view.same_as(of) != self.view.same_as(top.quantity):
                continue
            neuron = top.place or (1,) * (of.shape == (1, 1))
            if not neuron and bottom.quantity.stem == "W" and len(place) == 2:
                neuron = place[:1] if bottom.flipped else place[1:]  # the one that it leads to
            if not self.layers:
                yield replace(bottom, quantity=q)
            elif not (place or top.place):
                yield from (Meaning(q, flipped=flipped) for flipped in (False, True))
            elif self.problem.batched or len(neuron) != 1:
                continue
            elif bottom.quantity.stem == "W":
                place = place[::-1] if bottom.flipped else place
                place = (*place, 1) if len(place) == 1 and of.shape == (1, 1) else place
                if place[1:] == neuron:
                    yield Meaning(q, place[:1])
            elif bottom.quantity.stem != "b":
                turned = step.rule == LOCAL and self.problem.layout == "xW"
                yield Meaning(q, (*neuron, *place), flipped=turned)
            elif place in ((), neuron):
                yield Meaning(q, neuron)

    def _prefixed(self, text: str) -> list[Meaning]:
        """`ΔW1`, `delta2` and `dW1`."""
        delta = self.problem.symbols.get("delta", "delta")
        forms = "|".join(map(re.escape, {"delta", "δ", delta, GREEK.get(delta, delta)}))
        if match := re.fullmatch(rf"(?i)[\s({{]*(?:{forms}|change (?:in|of))(.*)", text):
            inner = self._symbol(match[1].lstrip("_ "))
            moved = [m for m in inner if m.quantity in self.derivation.updated]
            if moved:
                return [
                    replace(m, quantity=self.derivation.updated[m.quantity], change=True)
                    for m in moved
                ]
            letter = self.problem.symbols.get("z") or self.notation.stems.get("z", "z")
            sums = self._symbol(letter + match[1]) or [m for m in inner if m.quantity.stem == "z"]
            sums = sums or self._layer_called(match[1].strip("_{} ").lower())
            return [
                replace(m, scale=-1 if self.notation.negated else 1) for m in self._gradients(sums)
            ]
        if match := re.fullmatch(r"[\s({]*[dD]_?(.+)", text):
            found = self._gradients(self._symbol(match[1]))
            return [replace(m, scale=abs(self.view.scale(m.quantity))) for m in found]
        return []

    def _layer_called(self, word: str) -> list[Meaning]:
        """The weighted sums that the word in `δ_out` or `δ_hidden` stands for."""
        hidden = word in ("h", "hid", "hidden") and len(self.layers) == 2
        number = len(self.layers) if word in ("o", "out", "output") else int(hidden)
        sums = (q for q in self.derivation.gradients if q.stem == "z")
        return [Meaning(q) for q in sums if q.layer == number]

    def _gradients(self, meanings: list[Meaning]) -> list[Meaning]:
        return [
            replace(m, quantity=gradient)
            for m in meanings
            for gradient in self._about[m.quantity.name, "gradient"]
            or self._inside(m.quantity, "backward")
            if not m.after
        ]

    def _inside(self, bias: Quantity, phase: str) -> list[Quantity]:
        """The gradient or the new value of a bias that is part of its weight matrix."""
        found = self._about[bias.name, "working"]
        return [q for q in found if not q.stem and self.derivation.step_of[q.name].phase == phase]

    def _local(self, inputs: list[Meaning], outputs: set[Quantity] | None) -> list[Meaning]:
        return [
            replace(m, quantity=local)
            for m in inputs
            for local in self._about[m.quantity.name, "local"]
            if outputs is None or local.via in outputs
        ]

    def _called(self, function: str, prime: str | None, argument: str) -> list[Meaning]:
        """`ReLU'(z1)`, and `σ(z1)` for the activation itself."""
        named = {
            step.target: step
            for step in self.derivation.phase("forward")
            if isinstance(call := step.expression, Call)
            and call.kind in ("activation", "softmax")
            and function.lower()
            in (call.name, call.label.lower(), "f", "g", SPELLED.get(call.label))
        }
        inputs = self._symbol(argument)
        if prime:
            return (
                self._local(inputs, set(named) if self.problem.program else None)
                if is_function(function)
                else []
            )
        return [
            replace(m, quantity=h)
            for m in inputs
            for h, s in named.items()
            if s.roles.get("input") == m.quantity
        ]

    def _symbol(self, text: str) -> list[Meaning]:
        if not (found := spelling(text)):
            return []
        if found.mark and (
            own := list(self._plain(found._replace(letters=found.letters + found.mark)))
        ):
            return own
        meanings = list(self._plain(found)) or list(self._kept(found))
        if found.mark != "new":
            return meanings
        updated = self.derivation.updated
        return [
            replace(m, quantity=new) if new else replace(m, after=True)
            for m in meanings
            if (
                new := updated.get(m.quantity)
                or next(iter(self._inside(m.quantity, "update")), None)
            )
            or (updated and m.quantity.kind == "value")
        ]

    def _kept(self, found: Spelling) -> Iterator[Meaning]:
        """What an optimiser keeps about a parameter, such as `v_W1`."""
        letters, hat = found.letters.removesuffix("hat"), "hat" * found.letters.endswith("hat")
        for stem in self._stems:
            short = stem.removesuffix("hat")
            if short + hat == stem and letters.lower().startswith(short):
                for m in self._plain(found._replace(letters=letters[len(short) :])):
                    kept = (
                        self._about[m.quantity.name, "state"]
                        + self._about[m.quantity.name, "working"]
                    )
                    yield from (replace(m, quantity=q) for q in kept if self._stem(q) == stem)

    def _plain(self, found: Spelling) -> Iterator[Meaning]:
        numbered = self._numbered(found)
        if numbered and self.notation.numbered:
            yield replace(numbered, number="")
            return
        rows = [
            row
            for row in self._rows.get(found.letters.lower(), ())
            if found.numbers[: len(row.numbers)] == row.numbers
            and (row.numbers or not found.raised)
        ]
        if not self.layers:
            rows = [row for row in rows if row.letters == found.letters] or rows
        bare = bool(self.layers) and len(found.numbers) == 1 and not found.raised
        for row in sorted(rows, key=lambda row: -len(row.numbers)):
            q, digits = row.quantity, found.numbers[len(row.numbers) :]
            if len(digits) == 1 and q.rank == len(digits[0]) == 2 and max(q.shape) < 10:
                digits = tuple(digits[0])
            if len(digits) > 2 or (len(digits) == 2 and q.rank < 2 and q.layer and not row.numbers):
                continue
            flipped = (
                self.view.flipped(q)
                if row.native and not found.typed_index
                else self.problem.transposed(q)
            )
            if (
                self.notation.numbered
                and row.native
                and digits
                and q.stem in ("z", "h", "y", "y_hat")
            ):
                flipped = True
            number: Literal["", "layer", "neuron"] = "layer" if row.numbers else "neuron"
            ambiguous = (
                bare
                and q.stem in ("z", "h", "W", "b")
                and not found.typed_index
                and not self.notation.numbered
            )
            yield Meaning(q, tuple(map(int, digits)), flipped, number=number if ambiguous else "")
        if numbered:
            yield numbered

    def _numbered(self, found: Spelling) -> Meaning | None:
        """w1, w2, … count through the network, a neuron at a time."""
        if found.letters != "w" or len(found.numbers) != 1 or found.raised or found.typed_index:
            return None
        k = int(found.numbers[0]) - 1
        for layer in self.layers if 0 <= k < 10 or self.notation.numbered else ():
            neuron, source = divmod(k, layer.W.shape[0])
            if 0 <= neuron < layer.size:
                return Meaning(layer.W, (neuron + 1, source + 1), flipped=True, number="neuron")
            k -= layer.W.shape[0] * layer.size
        return None
