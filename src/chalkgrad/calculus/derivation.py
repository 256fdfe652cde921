"""A derivation: one training step as an ordered list of `quantity = expression`."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from chalkgrad.calculus.expressions import Expr, Quantity, quantities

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
        unread = [step.target.base for step in self.steps if step.target.base.kind == "input"]
        return tuple(dict.fromkeys([*self.parameters, *read, *unread]))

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
