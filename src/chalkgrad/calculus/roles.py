"""Recognising a step's form: which rule it follows, and the role of each operand."""

from chalkgrad.calculus.derivation import Step
from chalkgrad.calculus.expressions import Call, Expr, Op, Quantity, is_op, walk


def equation(target: Quantity, expression: Expr, place: str = "") -> Step:
    """A forward step, with its rule and roles read from its form."""
    rule, operands = _form(expression)
    roles = {role: q for role, x in operands.items() if (q := plain_operand(x))}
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


def part_played(q: Quantity, equation: Step) -> tuple[str, dict[str, Quantity]]:
    """The name of the rule that gives q its share, and the roles of what that rule reads."""
    roles = dict(equation.roles)
    if equation.rule in ("activation", "identity", "softmax"):
        return f"through-{equation.rule}", {"input": q, "output": equation.target}
    if equation.rule == "loss":
        if q == roles.get("output"):
            return "error-signal", roles
        if q == roles.get("target"):
            return "target" if q.kind == "input" else "through-formula", roles
        return "penalty" if q.kind == "parameter" else "through-formula", roles
    if sum(x == q for x in walk(equation.expression)) == 1:
        for term in terms(equation.expression):
            if term == q and q.kind == "parameter" and "weights" in roles:
                return "bias-gradient", roles
            factors = [plain_operand(x) for x in term.operands] if is_op(term, "matmul") else []
            if q in factors and (other := factors[1 - factors.index(q)]):
                if is_parameter(q):
                    return "weights-gradient", {"weights": q, "input": other}
                if is_parameter(other):
                    return "pass-back", {"weights": other, "input": q}
    return f"through-{'add' if q in terms(equation.expression) else equation.rule}", roles
