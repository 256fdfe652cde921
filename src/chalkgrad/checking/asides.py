"""Values that people write down on the way, though the derivation has no step for them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from chalkgrad.calculus.algebra import times
from chalkgrad.calculus.derivation import Derivation, Step
from chalkgrad.calculus.expressions import (
    Call,
    Expr,
    Op,
    Quantity,
    apply,
    is_op,
    spread,
    substitute,
)
from chalkgrad.calculus.rules import derivative
from chalkgrad.problem.problem import Problem

LOCAL, RESIDUAL, BY_OUTPUT = "local-factor", "residual", "loss-by-output"
"""The rules of their steps: ∂z/∂W, ŷ − y, and the ∂L/∂ŷ that a shortcut passes over."""
TERMS, PATHS = "loss-terms", "loss-paths"
"""The loss of each output alone, and its derivative by each input of the last layer."""


@dataclass(frozen=True)
class Asides:
    steps: tuple[Step, ...]
    derivation: Derivation
    """With each of them before the step that it leads to."""
    detours: dict[str, tuple[Quantity, Step]]
    """For a step of the derivation: the aside that it can be worked from, and how."""


@lru_cache(maxsize=64)
def asides(problem: Problem, derivation: Derivation) -> Asides:
    added, terms = list(_residuals(derivation)), list(_terms(problem, derivation))
    before = {derivation.loss: added + terms[:1]}
    added += terms
    detours = {}
    for step in derivation.phase("backward"):
        find = _by_output if step.rule == "combined" else _local
        for aside, detour in find(problem, derivation, step):
            added.append(aside)
            before[step.target] = [
                aside,
                *(s for s in terms if s.roles.get("bottom") == step.target.of),
            ]
            if detour:
                detours[step.target.name] = aside.target, replace(step, expression=detour)
    steps = tuple(s for step in derivation.steps for s in (*before.get(step.target, ()), step))
    return Asides(tuple(added), replace(derivation, steps=steps), detours)


def _residuals(derivation: Derivation) -> Iterator[Step]:
    p = derivation.output
    for y in derivation.givens if derivation.loss else ():
        if y.kind == "target" and y.shape == p.shape:
            for a, b in (p, y), (y, p):
                q = Quantity(f"{a.name} - {b.name}", p.shape, rank=p.rank)
                yield Step(q, a - b, "forward", RESIDUAL, {"top": a, "bottom": b})


def _terms(problem: Problem, derivation: Derivation) -> Iterator[Step]:
    """Mazur's E_o1 and ∂E_o1/∂out_h1, for one sample and no penalty."""
    p, loss = derivation.output, derivation.loss
    if not (problem.network and loss) or problem.batched or p.shape == (1, 1):
        return
    call, last = derivation.step_of[loss.name].expression, problem.network.layers[-1]
    if not isinstance(call, Call):
        return
    each = Quantity("L_o", p.shape, rank=1)
    yield Step(each, _unsummed(call.body), "forward", TERMS)
    back = next(
        (
            s
            for s in derivation.steps
            if s.target.kind == "gradient"
            and s.roles.get("weights") == last.W
            and s.target.base.kind == "value"
        ),
        None,
    )
    if back and not last.bias_inside and last.activation.name != "softmax":
        h = back.target.base
        q = Quantity(f"dL_o/d{h.name}", last.W.shape[::-1])
        paths = back.roles["upstream"].T * last.W.T
        yield Step(q, paths, "backward", PATHS, {"top": each, "bottom": h})


def _unsummed(x: Expr) -> Expr:
    if is_op(x, "sum"):
        return x.operands[0]
    return apply(x.name, *map(_unsummed, x.args)) if isinstance(x, Op) else x


def _by_output(
    problem: Problem, derivation: Derivation, step: Step
) -> Iterator[tuple[Step, Expr | None]]:
    assert step.equation
    p, z = step.roles["output"], step.roles["input"]
    q = p.derived(f"d{(derivation.loss or Quantity('L', (1, 1))).name}/d{p.name}", "gradient")
    slope = derivative(step.equation.expression, p, step.roles.get("upstream", times(1)))
    activation = derivation.step_of[p.name].expression
    local = next((s.target for s in derivation.steps if s.target.via == p), None)
    onward = q * local if local else substitute(derivative(activation, z, q), {activation: p})
    yield Step(q, spread(slope, p.shape), "backward", BY_OUTPUT, {}, step.equation), onward


def _local(
    problem: Problem, derivation: Derivation, step: Step
) -> Iterator[tuple[Step, Expr | None]]:
    """The factor by which a step multiplies the gradient that reaches it."""
    equation, bottom = step.equation, step.target.of
    if not (equation and bottom) or step.target.kind == "local" or "local" in step.roles:
        return
    top = equation.target
    name, roles = f"d{top.name}/d{bottom.name}", {"top": top, "bottom": bottom}
    if top == derivation.loss or name in derivation.quantities:
        return
    layers = problem.network.layers if problem.network else ()
    if layer := next((layer for layer in layers if layer.number == top.layer), None):
        if top.stem != "z" or layer.bias_inside:
            return
        h = next(q for q in equation.reads if q.kind != "parameter")
        factor = {layer.W: h, h: layer.W}.get(bottom)
        if not factor:
            q = Quantity(name, bottom.shape, rank=1)
            yield Step(q, spread(times(1), q.shape), "backward", LOCAL, roles), None
            return
        turned = problem.transposed(factor)  # it is kept as it is typed
        q = Quantity(name, (factor.T if turned else factor).shape, rank=factor.rank)
        onward = substitute(step.expression, {factor: q.T if turned else q})
        yield Step(q, factor.T if turned else factor, "backward", LOCAL, roles), onward
    elif top.shape == (1, 1):
        # If it also arrives through another operand, the partial and the total derivative differ.
        if any(bottom in s.reads for s in derivation.needed_for(equation.reads)):
            return
        q = Quantity(name, bottom.shape, rank=bottom.rank)
        slope = spread(derivative(equation.expression, bottom, times(1)), q.shape)
        upstream = step.roles.get("upstream")
        yield Step(q, slope, "backward", LOCAL, roles), upstream * q if upstream else None
