"""A derivation: one training step as an ordered list of `quantity = expression`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from chalkgrad.calculus.expressions import Call, Expr, Op, Quantity, is_op, quantities, walk

Phase = Literal["forward", "backward", "update"]


@dataclass(frozen=True, eq=False)
class Step:
    target: Quantity
    expression: Expr
    phase: Phase
    rule: str
    """What kind of step this is. docs/architecture.md lists the rules and their roles."""
    roles: Mapping[str, Quantity] = field(default_factory=dict)
    """The part that each operand plays, such as `upstream`, `weights` or `input`."""
    equation: "Step | None" = field(default=None, repr=False)
    """The forward step that a backward step differentiates."""
    aside: bool = False
    """It has a value like any other, but a document passes over it."""
    place: str = ""
    """Where a user typed it, for messages."""

    @cached_property
    def reads(self) -> list[Quantity]:
        return quantities(self.expression)


@dataclass(frozen=True, eq=False)
class Derivation:
    steps: tuple[Step, ...]
    """In reading order. Each reads only givens and the targets of earlier steps."""
    parameters: tuple[Quantity, ...]
    output: Quantity
    """The model's output: `y_hat`, or else the last forward quantity."""
    loss: Quantity | None

    @cached_property
    def givens(self) -> tuple[Quantity, ...]:
        """What no step computes: inputs, targets, parameters, settings and state."""
        read = [q for step in self.steps for q in step.reads if q.name not in self.step_of]
        return tuple(dict.fromkeys([*self.parameters, *read]))

    @cached_property
    def step_of(self) -> Mapping[str, Step]:
        return {step.target.name: step for step in self.steps}

    @cached_property
    def quantities(self) -> Mapping[str, Quantity]:
        return {q.name: q for q in (*self.givens, *(step.target for step in self.steps))}

    @cached_property
    def gradients(self) -> Mapping[Quantity, Quantity]:
        """The gradient of each quantity that has one."""
        return self._about("gradient")

    @cached_property
    def updated(self) -> Mapping[Quantity, Quantity]:
        """For each parameter and each piece of state, what it is in the next update."""
        return self._about("updated")

    def _about(self, kind: str) -> dict[Quantity, Quantity]:
        return {s.target.of: s.target for s in self.steps if s.target.kind == kind and s.target.of}

    def phase(self, phase: Phase) -> list[Step]:
        return [step for step in self.steps if step.phase == phase]

    def needed_for(self, wanted: Iterable[Quantity]) -> list[Step]:
        """The steps that `wanted` depend on, in order."""
        needed, kept = set(wanted), []
        for step in reversed(self.steps):
            if step.target in needed:
                kept.append(step)
                needed.update(step.reads)
        return kept[::-1]


def equation(target: Quantity, expression: Expr, place: str = "") -> Step:
    """A forward step, with its rule and roles read from its form."""
    rule, roles = _form(expression)
    roles = {role: q for role, x in roles.items() if (q := plain_operand(x))}
    return Step(target, expression, "forward", rule, roles, place=place)


def plain_operand(x: Expr) -> Quantity | None:
    """The quantity itself, seen through a transpose or the 1 that is appended for a bias."""
    if is_op(x, "transpose") or (isinstance(x, Call) and x.name == "augment"):
        return plain_operand(x.operands[0])
    return x if isinstance(x, Quantity) else None


def is_parameter(x: Expr) -> bool:
    quantity = plain_operand(x)
    return quantity is not None and quantity.kind == "parameter"


def terms(x: Expr) -> list[Expr]:
    """What a sum adds up, however it is bracketed."""
    return [term for part in x.operands for term in terms(part)] if is_op(x, "add") else [x]


def _form(x: Expr) -> tuple[str, dict[str, Expr]]:
    for node in walk(x):
        if isinstance(node, Call) and node.kind == "loss":
            return "loss", dict(zip(("output", "target"), node.args, strict=False))
    if isinstance(x, Call) and x.kind != "structure":
        return "identity" if x.name == "linear" else x.kind, {"input": x.args[0]}
    roles: dict[str, Expr] = {}
    for term in reversed(terms(x)):
        if is_op(term, "matmul") and any(map(is_parameter, term.operands)):
            roles["input"], roles["weights"] = sorted(term.operands, key=is_parameter)
        elif isinstance(term, Call) and term.kind == "structure":
            operands = ("input", "weights") if term.name == "conv" else ("input",)
            return term.name, roles | dict(zip(operands, term.args, strict=False))
        elif is_parameter(term):
            roles["bias"] = term
    if "weights" in roles:
        return "affine", roles
    simple = isinstance(x, Op) and not any(a.operands and not plain_operand(a) for a in x.args)
    return (x.name if simple and isinstance(x, Op) else "formula"), {}
