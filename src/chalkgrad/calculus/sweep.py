"""Backpropagation. It is written here once; every other part of chalkgrad reads the result.

Go through the forward equations from last to first. On reaching `r = f(a, b)`, every equation
that uses r has been passed, so ∂L/∂r is known. The chain rule turns it into a share of ∂L/∂a
and a share of ∂L/∂b. When the last share of a quantity has arrived, their sum is its gradient.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from chalkgrad.calculus.algebra import plus, times
from chalkgrad.calculus.derivation import Step
from chalkgrad.calculus.expressions import Call, Expr, Quantity, spread, substitute, walk
from chalkgrad.calculus.losses import LOSSES
from chalkgrad.calculus.roles import part_played
from chalkgrad.calculus.rules import derivative


def sweep(
    equations: Sequence[Step], wanted: Sequence[Quantity], upstream: Quantity | None = None
) -> list[Step]:
    """The steps that give the gradient of each of `wanted`, and of every value on the way.

    The last equation is the loss, unless `upstream` gives the gradient of its result.
    """
    last = equations[-1].target
    loss = "L" if upstream else last.name

    def gradient(q: Quantity) -> Quantity:
        return q.derived(f"d{loss}/d{q.name}", "gradient")

    variables = {*wanted, *(e.target for e in equations)}
    used = _leading_to(last, equations)
    awaited = Counter(q for e in used for q in _operands(e))
    shortcuts = _shortcuts(used, awaited)
    shares: dict[Quantity, list[Step]] = defaultdict(list)
    steps = [Step(gradient(last), upstream, "backward", "given")] if upstream else []

    for equation in reversed(used):
        g = gradient(equation.target) if upstream or equation.target != last else times(1)
        if equation.rule in ("activation", "identity"):
            steps.append(_local_derivative(equation, g, aside=equation.target in shortcuts))
        if equation.target in shortcuts:
            continue
        for q in filter(variables.__contains__, _operands(equation)):
            if q in shortcuts:
                z = shortcuts[q].roles["input"]
                q, share = z, _combined(gradient(z), shortcuts[q], equation, g)
            else:
                share = _share(gradient(q), q, equation, g)
            shares[q].append(share)
            if len(shares[q]) == awaited[q]:
                steps += _summed(gradient(q), shares[q])

    for q in [*(e.target for e in reversed(equations)), *wanted]:
        if not awaited[q] and q != last:
            steps.append(Step(gradient(q), spread(times(0), q.shape), "backward", "unused"))
    return steps


def _share(gradient: Quantity, q: Quantity, equation: Step, g: Expr) -> Step:
    """What one equation contributes to the gradient of its operand q."""
    rule, roles = part_played(q, equation)
    if rule in ("through-activation", "through-identity"):
        roles["local"] = _local(equation, g)
        share = g if rule == "through-identity" else times(g, roles["local"])
    else:
        share = derivative(equation.expression, q, g)
        share = substitute(share, {equation.expression: equation.target})  # r is known: reuse it
    if isinstance(g, Quantity):
        roles["upstream"] = g
    aside = rule in ("through-identity", "target")
    return Step(gradient, spread(share, q.shape), "backward", rule, roles, equation, aside)


def _summed(gradient: Quantity, shares: list[Step]) -> Iterator[Step]:
    """A quantity that is used more than once gets the sum of its shares."""
    if len(shares) == 1:
        yield shares[0]
        return
    parts = []
    for share in sorted(shares, key=lambda share: share.rule == "penalty"):
        assert share.equation and gradient.of
        via = share.equation.target
        parts.append(gradient.of.derived(f"{gradient.name} via {via.name}", "share", via=via))
        yield replace(share, target=parts[-1], aside=False)
    yield Step(gradient, plus(*parts), "backward", "sum-of-paths")


def _local(equation: Step, g: Expr) -> Quantity:
    """It is called dh/dz, unless h is the loss: then that is the name of the gradient."""
    h, z = equation.target, equation.roles["input"]
    name = f"d{h.name}/d{z.name}" if isinstance(g, Quantity) else f"{h.name}'({z.name})"
    return z.derived(name, "local", via=h)


def _local_derivative(equation: Step, g: Expr, aside: bool) -> Step:
    """f′(z), entry by entry."""
    f, h, z = equation.expression, equation.target, equation.roles["input"]
    assert isinstance(f, Call) and f.derivative
    slope = spread(substitute(f.derivative, {f: h}), z.shape)
    call = Call(f.name, (z,), slope, "derivative", label=f.label + "′")
    roles, aside = {"input": z, "output": h}, aside or equation.rule == "identity"
    return Step(_local(equation, g), call, "backward", "local-derivative", roles, equation, aside)


def _shortcuts(equations: Sequence[Step], uses: Counter[Quantity]) -> dict[Quantity, Step]:
    """Activations that cancel against the loss: a softmax or sigmoid that feeds nothing else."""
    made_by = {e.target: e for e in equations}
    found = {}
    for equation in equations:
        nodes = list(walk(equation.expression))
        for loss in nodes:
            if (
                isinstance(loss, Call)
                and loss.kind == "loss"
                and isinstance(p := loss.args[0], Quantity)
            ):
                f = made_by[p].expression if p in made_by else None
                partnered = isinstance(f, Call) and f.name == LOSSES[loss.name].partner
                # ŷ − y needs targets that sum to 1, which only given ones are checked for.
                given = all(
                    isinstance(y, Quantity) and y.kind in ("input", "target") for y in loss.args[1:]
                )
                alone = uses[p] == nodes.count(p) == 1
                if f and partnered and given and alone and f.operands[0] not in loss.args:
                    found[p] = made_by[p]
    return found


def _combined(gradient: Quantity, activation: Step, equation: Step, g: Expr) -> Step:
    """Loss and activation together: the derivative by z is ŷ − y."""
    p = activation.target
    loss = next(x for x in walk(equation.expression) if isinstance(x, Call) and p in x.args)
    y = loss.args[1]
    stand_in = Quantity("loss", (1, 1))
    outer = derivative(substitute(equation.expression, {loss: stand_in}), stand_in, g)
    share = times(substitute(outer, {stand_in: loss}), p - y)
    roles = {"output": p, "input": activation.roles["input"]}
    roles |= {role: q for role, q in (("target", y), ("upstream", g)) if isinstance(q, Quantity)}
    return Step(gradient, share, "backward", "combined", roles, equation)


def _leading_to(last: Quantity, equations: Sequence[Step]) -> list[Step]:
    needed, kept = {last}, []
    for equation in reversed(equations):
        if equation.target in needed:
            kept.append(equation)
            needed.update(_operands(equation))
    return kept[::-1]


def _operands(equation: Step) -> list[Quantity]:
    """Parameters first, as textbooks do: a layer's own gradients, then the error passed back."""
    found = dict.fromkeys(x for x in walk(equation.expression) if isinstance(x, Quantity))
    return sorted(found, key=lambda q: q.kind != "parameter")
