"""How each mistake changes a step.

A rewrite takes a step and its derivation, and yields each form of the mistake there: a word that
names the form, and the expression that is computed in place of the right one.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction

from chalkgrad.calculus.activations import ACTIVATIONS
from chalkgrad.calculus.algebra import times
from chalkgrad.calculus.derivation import Derivation, Step
from chalkgrad.calculus.expressions import (
    Call,
    Const,
    Expr,
    Op,
    Quantity,
    is_op,
    row_totals,
    spread,
    substitute,
    total,
    walk,
)
from chalkgrad.calculus.optimizers import LEARNING_RATE
from chalkgrad.calculus.roles import is_parameter, plain_operand, terms
from chalkgrad.calculus.rules import derivative
from chalkgrad.problem.objective import BATCH_MEAN

Forms = Iterator[tuple[str, Expr]]
Rewrite = Callable[[Step, Derivation], Forms]

HALF = Fraction(1, 2)
MOST_PATHS = 8
COMMON_ACTIVATIONS = ("sigmoid", "tanh", "relu")


def previous(gradient: Quantity) -> Quantity:
    """A gradient as the last update left it; 0 before the first."""
    return gradient.derived(f"previous {gradient.name}", "state", "previous")


def _swap(step: Step, old: Expr, new: Expr) -> Expr:
    return substitute(step.expression, {old: new})


def _calls(step: Step, *kinds: str) -> list[Call]:
    found = (x for x in walk(step.expression) if isinstance(x, Call) and x.kind in kinds)
    return [call for call in found if call.name != "linear"]


def _is_square(q: Expr) -> bool:
    return q.shape[0] == q.shape[1] > 1


def _constants(shape: tuple[int, int], value: Callable[[int, int], bool]) -> Expr:
    """A matrix of ones where `value` holds, and zeros elsewhere."""
    indices = tuple(0 if value(i, j) else -1 for i in range(shape[0]) for j in range(shape[1]))
    return Op("gather", (times(1),), shape, indices)


# The forward pass


def missing_bias(step: Step, _: Derivation) -> Forms:
    for x in walk(step.expression) if step.phase == "forward" else ():
        if isinstance(x, Call) and x.name == "augment":
            yield "", _swap(step, x, substitute(x.body, {times(1): times(0)}))
        elif is_op(x, "add") and len(x.operands) == 2:
            rest, bias = sorted(x.operands, key=is_parameter)
            if is_parameter(bias) and not plain_operand(rest) and rest.shape == x.shape:
                yield "", _swap(step, x, rest)


def missing_activation(step: Step, _: Derivation) -> Forms:
    for call in _calls(step, "activation", "softmax") if step.phase == "forward" else ():
        yield "", _swap(step, call, call.args[0])


def transposed_weights(step: Step, _: Derivation) -> Forms:
    products = (x for x in walk(step.expression) if is_op(x, "matmul") and step.phase == "forward")
    for W in (x for product in products for x in product.operands):
        if is_parameter(W) and _is_square(W):
            yield "", _swap(step, W, W.T)


def softmax_without_exp(step: Step, _: Derivation) -> Forms:
    for call in _calls(step, "softmax") if step.phase == "forward" else ():
        yield "", _swap(step, call, call.args[0] / row_totals(call.args[0]))


def log_base_10(step: Step, _: Derivation) -> Forms:
    ln_10 = Op("log", (times(10),), (1, 1))
    logarithms = {
        x: x / ln_10
        for x in walk(step.expression)
        if step.phase == "forward" and (is_op(x, "log") or _is_entropy(x))
    }
    if logarithms:
        yield "", substitute(step.expression, dict(logarithms.items()))


def _is_entropy(x: Expr) -> bool:
    return isinstance(x, Call) and x.kind == "loss" and any(is_op(n, "log") for n in walk(x.body))


# The loss and the error signal


def _opened(step: Step) -> list[Expr]:
    """The nodes of a forward step, with those of its loss's formula."""
    bodies = [call.body for call in _calls(step, "loss")]
    return [x for root in (step.expression, *bodies) for x in walk(root)]


def _data_term(step: Step) -> Step | None:
    """The equation that a backward step differentiates, unless it is for a penalty or a target."""
    passed_over = step.rule in ("penalty", "target", "local-derivative")
    return None if passed_over else step.equation


def _scaled_loss(step: Step, factor: Fraction | int) -> Expr:
    """The loss times a number. A penalty stays as it is."""
    calls = _calls(step, "loss")
    return _swap(step, calls[0], factor * calls[0]) if calls else factor * step.expression


def flipped_error_sign(step: Step, derivation: Derivation) -> Forms:
    equation = _data_term(step)
    at_loss = equation and equation.target == derivation.loss
    if equation and at_loss and any(is_op(x, "sub", "log", "pow") for x in _opened(equation)):
        yield "", times(-1, step.expression)
    if step.target == derivation.loss and any(is_op(x, "log") for x in _opened(step)):
        yield "", _scaled_loss(step, -1)


def factor_of_two(step: Step, derivation: Derivation) -> Forms:
    equation = step if step.target == derivation.loss else _data_term(step)
    calls = _calls(equation, "loss") if equation else []
    nodes = walk(calls[0].body if calls else equation.expression) if equation else ()
    if any(is_op(x, "pow") and x.operands[1] == times(2) for x in nodes):
        for form, factor in (("doubled", Fraction(2)), ("halved", HALF)):
            yield (
                form,
                _scaled_loss(step, factor) if equation is step else times(factor, step.expression),
            )


def _mean_sizes(equation: Step) -> Iterator[tuple[str, int]]:
    for x in _opened(equation):
        if not (is_op(x, "mul") and isinstance(factor := x.operands[0], Const)):
            continue
        summed = x.operands[1]
        if factor.name == BATCH_MEAN:
            yield "batch", round(1 / float(factor.value))
        elif is_op(summed, "sum"):
            count = math.prod(summed.operands[0].shape) // math.prod(summed.shape)
            if factor.value == Fraction(1, count) and not _calls(equation, "loss"):
                yield "entries", count
    for call in _calls(equation, "loss"):
        if call.name == "mse" and call.args[0].shape[1] > 1:
            yield "outputs", call.args[0].shape[1]


def missing_batch_mean(step: Step, _: Derivation) -> Forms:
    equation = step if step.phase == "forward" else _data_term(step)
    sizes = dict(_mean_sizes(equation)) if equation else {}
    if len(sizes) > 1:
        sizes["both"] = math.prod(sizes.values())
    for form, count in sizes.items():
        if equation is step:
            yield form, _scaled_loss(step, count)
        else:
            mean = Const(Fraction(1, count), BATCH_MEAN)
            dropped = [
                x for x in walk(step.expression) if is_op(x, "mul") and x.operands[0] == mean
            ]
            yield (
                form,
                _swap(step, dropped[0], dropped[0].operands[1])
                if dropped
                else count * step.expression,
            )


def batch_mean_twice(step: Step, derivation: Derivation) -> Forms:
    loss = derivation.loss and derivation.step_of[derivation.loss.name]
    if not loss or step.target.base.kind != "parameter" or step.phase != "backward":
        return
    sizes = dict(_mean_sizes(loss))
    rows = sizes.get("batch") or (
        "entries" in sizes and step.roles.get("upstream", loss.target).shape[0]
    )
    if rows > 1 and step.rule in ("weights-gradient", "bias-gradient"):
        yield "", Const(Fraction(1, rows), BATCH_MEAN) * step.expression
    if rows > 1 and step.rule in ("sum-of-paths", "bias-gradient") and _strengths(loss):
        yield "with the penalty", Const(Fraction(1, rows), BATCH_MEAN) * step.expression


# Through an activation

Slopes = Callable[[Call, Expr, Expr, Derivation], Forms]
"""From an activation's call, its input z and its output h: what is used for f′(z)."""


def wrong_slope(slopes: Slopes) -> Rewrite:
    """A mistake in f′, where it is a step of its own and where it is part of a longer formula."""

    def rewrite(step: Step, derivation: Derivation) -> Forms:
        equation = step.equation
        if not equation or (equation.rule == "activation") != (step.rule == "local-derivative"):
            return
        for call in _calls(equation, "activation"):
            own = step.rule == "local-derivative"
            for form, slope in slopes(
                call, call.args[0], equation.target if own else call, derivation
            ):
                if own:
                    yield form, spread(slope, step.target.shape)
                elif step.target.base in walk(call):
                    changed = _swap(equation, call, replace(call, derivative=slope))
                    g = step.roles.get("upstream") or times(1)
                    yield form, spread(derivative(changed, step.target.base, g), step.target.shape)

    return rewrite


def _slope(call: Call, z: Expr, h: Expr | None = None) -> Expr:
    """The derivative's formula at z. With `h`, that stands for the function's own value."""
    assert call.derivative
    return substitute(call.derivative, {call.args[0]: z, **({call: h} if h else {})})


@wrong_slope
def _slope_of_one(call: Call, z: Expr, h: Expr, _: Derivation) -> Forms:
    yield "slope", times(1)


def missing_activation_derivative(step: Step, derivation: Derivation) -> Forms:
    if step.rule in ("through-activation", "through-softmax") and "upstream" in step.roles:
        yield "", step.roles["upstream"]
    yield from _slope_of_one(step, derivation)


@wrong_slope
def activation_applied_twice(call: Call, z: Expr, h: Expr, _: Derivation) -> Forms:
    yield "", _slope(call, h)


@wrong_slope
def shortcut_on_z(call: Call, z: Expr, h: Expr, _: Derivation) -> Forms:
    if call.derivative and call in walk(call.derivative):
        yield "", _slope(call, z, z)


@wrong_slope
def function_for_derivative(call: Call, z: Expr, h: Expr, _: Derivation) -> Forms:
    yield "", h


@wrong_slope
def _another_slope(call: Call, z: Expr, h: Expr, derivation: Derivation) -> Forms:
    used = [c for step in derivation.phase("forward") for c in _calls(step, "activation")]
    others = {name: ACTIVATIONS[name](z) for name in COMMON_ACTIVATIONS} | {c.name: c for c in used}
    for name, other in others.items():
        if name != call.name and other.derivative:
            yield name, _slope(other, z)
            if other in walk(other.derivative):
                yield f"{name}'s shortcut", _slope(other, z, h)


def wrong_activation_derivative(step: Step, derivation: Derivation) -> Forms:
    yield from _another_slope(step, derivation)
    if step.rule == "local-derivative" and step.equation and step.equation.rule == "activation":
        for other in derivation.steps:
            if (
                other is not step
                and other.rule == step.rule
                and other.target.shape == step.target.shape
            ):
                yield f"that of {other.target.name}", other.expression


def derivative_at_gradient(step: Step, _: Derivation) -> Forms:
    if step.rule == "through-activation" and step.equation and (g := step.roles.get("upstream")):
        (call, *_rest) = _calls(step.equation, "activation")
        yield "", spread(_slope(call, g), g.shape)
        if call.derivative and call in walk(call.derivative):
            yield "shortcut", _slope(call, g, g)


def upstream_dropped(step: Step, _: Derivation) -> Forms:
    if step.rule == "through-activation":
        yield "", step.roles["local"]
    elif (
        step.rule in ("through-mul", "through-formula", "through-pow") and "upstream" in step.roles
    ):
        g = step.roles["upstream"]
        yield "", _swap(step, g, spread(times(1), g.shape))


def extra_derivative(step: Step, _: Derivation) -> Forms:
    if step.rule == "combined":
        p = step.roles["output"]
        yield "", step.expression * (p * (1 - p))


def softmax_diagonal(step: Step, derivation: Derivation) -> Forms:
    if step.rule == "through-softmax" and "upstream" in step.roles:
        p = step.roles["output"]
        yield "", step.roles["upstream"] * (p * (1 - p))
    elif step.rule == "combined" and "target" in step.roles:
        p, y = step.roles["output"], step.roles["target"]
        if derivation.step_of[p.name].rule == "softmax":
            yield "", _swap(step, p - y, -(y / p) * (p * (1 - p)))


# Through a layer


def updated_weights(step: Step, derivation: Derivation) -> Forms:
    if step.phase == "backward" and step.target.base.kind != "parameter":
        moved = {q: derivation.updated[q] for q in step.reads if q in derivation.updated}
        if moved and step.rule != "local-derivative":
            yield "", substitute(step.expression, dict(moved.items()))


def raw_error_passed_back(step: Step, derivation: Derivation) -> Forms:
    if step.rule == "pass-back" and (delta := step.roles.get("upstream")):
        source = derivation.step_of[delta.name]
        if source.rule in ("through-activation", "through-softmax") and "upstream" in source.roles:
            yield "", _swap(step, delta, source.roles["upstream"])


def divided_not_multiplied(step: Step, _: Derivation) -> Forms:
    role = {"weights-gradient": "input", "pass-back": "weights", "through-activation": "local"}
    if factor := step.roles.get(role.get(step.rule, "")):
        yield step.rule, _swap(step, factor, 1 / factor)
    elif step.rule == "through-mul" and is_op(step.expression, "mul"):
        yield step.rule, step.expression.operands[0] / step.expression.operands[1]


def wrong_layer_weights(step: Step, derivation: Derivation) -> Forms:
    if step.rule == "pass-back":
        W = step.roles["weights"]
        used = dict.fromkeys(s.roles["weights"] for s in derivation.steps if "weights" in s.roles)
        for other in used:
            if other != W and other.shape == W.shape:
                yield other.name, _swap(step, W, other)


def elementwise_for_outer(step: Step, _: Derivation) -> Forms:
    if step.rule == "weights-gradient" and _is_square(step.target):
        delta, h = step.roles.get("upstream"), step.roles["input"]
        if delta and delta.shape == h.shape == (1, step.target.shape[1]):
            yield "rows", spread(delta * h, step.target.shape)
            yield "columns", spread((delta * h).T, step.target.shape)


def missing_transpose(step: Step, _: Derivation) -> Forms:
    if step.rule == "pass-back" and _is_square(W := step.roles["weights"]):
        yield "", _swap(step, W, W.T)


def transposed_gradient(step: Step, _: Derivation) -> Forms:
    if step.rule == "weights-gradient" and _is_square(step.target):
        yield "", step.expression.T


def missing_input_factor(step: Step, _: Derivation) -> Forms:
    if step.rule == "weights-gradient":
        h = step.roles["input"]
        yield "", _swap(step, h, spread(times(1), h.shape))


def z_for_h(step: Step, derivation: Derivation) -> Forms:
    if step.rule == "weights-gradient":
        source = derivation.step_of.get(step.roles["input"].name)
        if source and source.rule in ("activation", "softmax") and "input" in source.roles:
            yield "", _swap(step, source.target, source.roles["input"])


def one_path_only(step: Step, derivation: Derivation) -> Forms:
    x = step.expression
    if step.rule == "pass-back" and (delta := step.roles.get("upstream")):
        for k in range(delta.shape[1]) if 1 < delta.shape[1] <= MOST_PATHS else ():
            only = _constants((1, delta.shape[1]), lambda _, j, k=k: j == k)  # type: ignore[misc]
            form = "last" if k == delta.shape[1] - 1 else str(k + 1)
            yield form, _swap(step, delta, delta * only)
        if _is_square(W := step.roles["weights"]):
            yield "straight", _swap(step, W, W * _constants(W.shape, int.__eq__))
    elif step.phase == "backward" and is_op(x, "add"):
        sources = [derivation.step_of.get(getattr(term, "name", "")) for term in x.operands]
        if not any(source and source.rule == "penalty" for source in sources):
            for k, term in enumerate(x.operands[:MOST_PATHS], 1):
                yield "last" if k == len(x.operands) else str(k), spread(term, x.shape)


def bias_gradient_scaled(step: Step, _: Derivation) -> Forms:
    if step.rule != "bias-gradient" or not (delta := step.roles.get("upstream")):
        return
    shape, h = step.target.shape, step.roles.get("input")
    yield "bias", step.expression * step.target.base
    if h and h.shape in (delta.shape, (delta.shape[0], 1)):
        yield "input", total(delta * h, shape)
    if _is_square(delta) and shape == (1, delta.shape[1]):
        yield "axis", row_totals(delta).T
    if shape[1] > 1:
        yield "all", spread(total(delta), shape)


def gradients_not_reset(step: Step, derivation: Derivation) -> Forms:
    q = step.target
    if q.kind == "gradient" and q.of in derivation.updated:
        yield "", step.expression + previous(q)


def _strengths(step: Step) -> list[Const]:
    found = (x for x in walk(step.expression) if isinstance(x, Const))
    return [x for x in found if x.name in ("lambda", "lambda_1")]


def penalty_mishandled(step: Step, derivation: Derivation) -> Forms:
    loss = derivation.step_of[derivation.loss.name] if derivation.loss else None
    if not loss or not _strengths(loss):
        return
    for form, factor in (("left out", 0), ("doubled", 2), ("negated", -1)):
        if step.rule == "penalty":
            yield form, spread(times(factor, step.expression), step.target.shape)
        elif step is loss:
            yield form, substitute(step.expression, {x: times(factor, x) for x in _strengths(step)})
    for strength in (x for x in _strengths(loss) if x.name == "lambda"):
        biases = [s.roles["bias"] for s in derivation.phase("forward") if "bias" in s.roles]
        if step.rule == "bias-gradient":
            yield "biases", step.expression + strength * step.target.base
        elif step is loss and biases:
            yield "biases", sum((strength / 2 * total(b**2) for b in biases), step.expression)


# The update


def uphill_update(step: Step, _: Derivation) -> Forms:
    if step.rule == "update":
        parameter, change = step.expression.operands
        yield "", parameter + change


def missing_learning_rate(step: Step, _: Derivation) -> Forms:
    if step.rule == "update":
        x, change = step.expression.operands
        plain = is_op(change, "mul") and change.operands[0] == LEARNING_RATE
        yield "", x - change.operands[1] if plain else _swap(step, LEARNING_RATE, times(1))


def parameter_for_gradient(step: Step, _: Derivation) -> Forms:
    if step.phase == "update" and step.roles.get("gradient") in step.reads:
        yield "", _swap(step, step.roles["gradient"], step.roles["parameter"])


def bias_not_updated(step: Step, derivation: Derivation) -> Forms:
    if step.rule != "update":
        return
    parameter, change = step.expression.operands
    for equation in derivation.phase("forward"):
        if equation.roles.get("bias") == parameter:
            yield "", parameter
            return
        for x in walk(equation.expression) if equation.roles.get("weights") == parameter else ():
            if isinstance(x, Call) and x.name == "augment":
                row = 0 if x.label == "first" else parameter.shape[0] - 1
                yield "", parameter - change * _constants(parameter.shape, lambda i, _: i != row)  # noqa: B023


def momentum_mishandled(step: Step, derivation: Derivation) -> Forms:
    if step.rule in ("velocity", "first-moment"):
        old, g = step.roles["state"], step.roles["gradient"]
        kept = [t for t in terms(step.expression) if old not in walk(t)]
        yield "not accumulated", kept[0] if len(kept) == 1 else _swap(step, old, 0 * old)
        if step.rule == "velocity" and g in step.reads:
            yield "rate in the velocity", _swap(step, g, LEARNING_RATE * g)
    for v in step.reads if step.rule == "update" else ():
        source = derivation.step_of.get(v.name)
        if source and source.rule == "velocity":
            yield "late", _swap(step, v, source.roles["state"])
            yield "ignored", _swap(step, v, step.roles["gradient"])
            yield "rate twice", _swap(step, v, LEARNING_RATE * v)


# Slips of the pen, from a number to what is written in its place


def sign_slip(x: float, places: int) -> Iterator[float]:
    yield -x


def decimal_slip(x: float, places: int) -> Iterator[float]:
    yield from (x * 10, x / 10, x * 100, x / 100)


def swapped_digits(x: float, places: int) -> Iterator[float]:
    for whole in {round(abs(x) * 10**places), int(abs(x) * 10**places)}:
        digits = str(whole)
        for k in range(len(digits) - 1):
            if digits[k] != digits[k + 1]:
                swapped = digits[:k] + digits[k + 1] + digits[k] + digits[k + 2 :]
                yield math.copysign(int(swapped) / 10**places, x)
