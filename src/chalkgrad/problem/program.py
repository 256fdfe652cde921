"""A model that is given by its own equations."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from lark import Token, Tree

from chalkgrad import limits
from chalkgrad.calculus.activations import ACTIVATIONS, Activation
from chalkgrad.calculus.algebra import times
from chalkgrad.calculus.arrays import Array
from chalkgrad.calculus.derivation import Step
from chalkgrad.calculus.expressions import (
    Const,
    Expr,
    Kind,
    Quantity,
    is_op,
    spread,
    substitute,
    walk,
)
from chalkgrad.calculus.losses import LOSSES, Loss
from chalkgrad.calculus.roles import equation, plain_operand, terms
from chalkgrad.calculus.rules import derivative
from chalkgrad.errors import InputError, suggestion
from chalkgrad.problem import advice, cutting, fields, operations
from chalkgrad.problem.layers import refuse_misplaced
from chalkgrad.problem.objective import Objective
from chalkgrad.problem.operations import Misfit, Term
from chalkgrad.problem.samples import check_targets
from chalkgrad.problem.syntax import Line, Node, first_token, lines, pointing

RESERVED = ("step", "learning_rate", "upstream")


@dataclass(frozen=True)
class Program:
    equations: tuple[Step, ...]
    inputs: tuple[Quantity, ...]
    parameters: tuple[Quantity, ...]
    columns: bool
    """Its vectors read best as columns."""


def read_program(keys: Mapping[str, Any], objective: Objective) -> tuple[Program, dict[str, Array]]:
    """The equations, cut into steps, and the values of the inputs and parameters."""
    source = keys["forward"]
    if isinstance(source, list) and all(isinstance(line, str) for line in source):
        source = "\n".join(source)
    if not isinstance(source, str) or not 0 < len(found := lines(source)) <= limits.EQUATIONS:
        raise InputError(
            f'forward must be text with 1 to {limits.EQUATIONS:,} equations, such as "f = x * y".'
        )
    trees = [line.parse("equation", limits.NESTING) for line in found]
    mentioned = {str(token) for tree in trees for token in tree.scan_values(lambda _: True)}

    values: dict[str, Array] = {}
    scope: dict[str, Quantity] = {}
    tables: tuple[tuple[str, Kind], ...] = (("inputs", "input"), ("parameters", "parameter"))
    for key, kind in tables:
        given = fields.table(keys.get(key, {}), key)
        refuse_misplaced(
            {name: 0 for name in given if name not in mentioned and len(name) > 2}, key, f"[{key}]"
        )
        for name, value in given.items():
            if name in scope or name in RESERVED or not re.fullmatch(r"[^\W\d_]\w{0,39}", name):
                fault = (
                    "is among the inputs too"
                    if name in scope
                    else "is reserved, or is not a plain name"
                )
                raise InputError(f"{key}: {fields.shown(name)} {fault}. Rename it.")
            values[name], rank = fields.array(value, f"{key}: {name}")
            scope[name] = Quantity(name, values[name].shape, kind, rank)

    givens = list(scope.values())
    activated = [
        t
        for t in trees
        if any(fields.look_up(str(c.children[0]), ACTIVATIONS) for c in t.find_data("call"))
    ]
    names = cutting.Names([*scope, *mentioned], gates=len(activated) > 2)
    builder = _Cutter(scope, objective, names, mentioned={str(tree.children[0]) for tree in trees})
    builder.inputs = {q: values[q.name] for q in givens if q.kind == "input"}
    for line, tree in zip(found, trees, strict=True):
        builder.define(line, tree)

    steps, parameters = builder.steps, tuple(q for q in givens if q.kind == "parameter")
    last = steps[-1]
    if "upstream" not in keys and last.target.shape != (1, 1):
        raise pointing(
            last.place,
            f"the last line is the loss, which must be one number, but {last.target.name} is "
            f"{Term(last.target, last.target.rank)}. Add a line such as L = "
            f"sum({last.target.name}), or give upstream.",
        )
    if objective.l1 or objective.l2:
        steps[-1] = equation(
            last.target,
            objective.penalised(last.expression, _weights(steps, parameters)),
            last.place,
        )
    inputs = tuple(q for q in givens if q.kind == "input")
    return Program(tuple(steps), inputs, parameters, builder.columns or not builder.rows), values


def _weights(steps: Sequence[Step], parameters: Sequence[Quantity]) -> list[Quantity]:
    """Parameters other than biases, which are only ever added."""
    multiplied = {
        x
        for s in steps
        for term in terms(s.expression)
        if term.operands
        for x in walk(term)
        if isinstance(x, Quantity)
    }
    return [q for q in parameters if q in multiplied]


def formula_activation(text: str, where: str) -> Activation:
    """An activation from a formula in z."""
    line, z = Line(text, where), Quantity("z", (1, 2), rank=1)
    tree = line.parse("formula", limits.NESTING)
    if _function_depth(tree) > limits.FORMULA_NESTING:
        raise line.error(
            1,
            f"functions are nested deeper than the limit of {limits.FORMULA_NESTING}. Use "
            "forward for this model.",
        )

    def formula(argument: Expr) -> Expr:
        return spread(_Builder({"z": argument}, line).build(tree).expr, argument.shape)

    def slope(argument: Expr, h: Expr) -> Expr:
        stand_in = replace(z, shape=argument.shape)
        return substitute(derivative(formula(stand_in), stand_in, times(1)), {stand_in: argument})

    for x in walk(_Builder({"z": z}, line).build(tree).expr):
        if is_op(x, "sum", "largest", "matmul") or getattr(x, "kind", "") in (
            "softmax",
            "structure",
        ):
            raise line.error(
                1, "an activation works on one number at a time. Use forward for this model."
            )
    return Activation(" ".join(text.split()), "f", formula, slope)


def _function_depth(node: Node) -> int:
    inner = (_function_depth(child) for child in node.children if isinstance(child, Tree))
    return (node.data == "call") + max(inner, default=0)


class _Builder:
    """Turns a parse tree into an expression, checking every shape."""

    def __init__(self, scope: Mapping[str, Expr], line: Line) -> None:
        self.scope, self.line = scope, line
        self.columns = self.rows = False

    def build(self, node: Node) -> Term:
        parts: list[Any] = node.children
        try:
            term: Term = getattr(self, f"_{node.data}")(*parts)
            if term.shape[0] * term.shape[1] > limits.PARAMETERS:
                raise Misfit(f"this is {term}, beyond the limit of {limits.PARAMETERS:,} entries.")
        except Misfit as misfit:
            raise self.line.error(_mark(node), str(misfit)) from None
        return term

    def operands(self, nodes: Sequence[Node], operation: str) -> list[Term]:
        return [self.build(node) for node in nodes]

    def unknown(self, name: str) -> str:
        return f'"{name}" is unknown: an activation is a formula in z alone.'

    def loss(self, loss: Loss, *terms: Term, **options: Term) -> Term:
        raise Misfit("a loss cannot be part of an activation.")

    def _number(self, token: Token) -> Term:
        try:
            return Term(Const(fields.number(fields.Typed(token), "this number")), 0)
        except InputError as error:
            raise Misfit(str(error)) from None

    def _name(self, token: Token) -> Term:
        if token not in self.scope:
            typeset = not token.isidentifier()
            raise Misfit(
                f'"{token}" is not a name. Write powers as x^2, and fractions as 1/2.'
                if typeset
                else self.unknown(token)
            )
        expr = self.scope[token]
        return Term(expr, expr.rank if isinstance(expr, Quantity) else 2)

    def _positive(self, sign: Token, node: Node) -> Term:
        return self.build(node)

    def _negative(self, sign: Token, node: Node) -> Term:
        (a,) = self.operands([node], "neg")
        return Term(Const(-a.expr.value) if isinstance(a.expr, Const) else -a.expr, a.rank)

    def _transposed(self, node: Node, sign: Token) -> Term:
        return operations.transpose(*self.operands([node], "transpose"))

    def _indexed(self, node: Node, bracket: Token, *indices: Token) -> Term:
        places = [operations.constant(self._number(index), "an index") for index in indices]
        return operations.indexed(self.operands([node], "index")[0], places)

    def _binary(self, left: Node, sign: Token, right: Node) -> Term:
        if sign == "^" and right.children == ["T"] and "T" not in self.scope:
            return self._transposed(left, sign)
        if (
            operations.OPERATORS.get(sign) == "pow"
            and left.children == ["e"]
            and "e" not in self.scope
        ):
            return self._call(sign.update(value="exp"), right)
        a, b = self.operands([left, right], operations.OPERATORS.get(sign, "matmul"))
        if sign != "@":
            self.rows |= {a.rank, b.rank} == {1, 2} and a.shape[1] == b.shape[1]
            return operations.entrywise(operations.OPERATORS[sign], a, b)
        self.columns |= (a.rank, b.rank) == (2, 1)
        self.rows |= (a.rank, b.rank) == (1, 2)
        return operations.product(a, b)

    def _call(self, name: Token, *nodes: Node) -> Term:
        function: Callable[..., Term] | None = operations.function(name)
        loss = fields.look_up(name, LOSSES)
        if function is None and loss is None:
            known = [
                key.replace("-", "_") for key in (*operations.FUNCTIONS, *ACTIVATIONS, *LOSSES)
            ]
            hint = (
                "Write * or @ between two factors."
                if name in self.scope
                else advice.advice(name, known, advice.FUNCTIONS)
            )
            raise Misfit(f'"{name}" is not a function. {hint}')
        args = self.operands([node for node in nodes if node.data != "option"], name.lower())
        slides = fields.folded(name).startswith(("conv", "maxpool", "avgpool"))
        self.rows |= slides and any(term.rank == 1 for term in args)
        options = {
            str(key): self.build(value)
            for key, value in (node.children for node in nodes if node.data == "option")
            if isinstance(value, Tree)
        }
        try:
            return function(*args, **options) if function else self.loss(loss, *args, **options)  # type: ignore[arg-type]
        except TypeError:
            given = ", ".join([*map(str, args), *(f"{key}=…" for key in options)])
            raise Misfit(f"{name} does not take these arguments: {given}.") from None


class _Cutter(_Builder):
    """A builder that gathers equations, and gives nested parts steps of their own."""

    def __init__(
        self,
        scope: dict[str, Quantity],
        objective: Objective,
        names: cutting.Names,
        mentioned: set[str],
    ) -> None:
        super().__init__(scope, Line("", ""))
        self.defined, self.objective, self.names, self.targets = scope, objective, names, mentioned
        self.steps: list[Step] = []
        self.made: dict[Expr, Expr] = {}
        self.target = ""
        self.inputs: dict[Quantity | None, Array] = {}

    def define(self, line: Line, tree: Node) -> None:
        name, node = tree.children
        assert isinstance(name, Token) and isinstance(node, Tree)
        if name in self.defined or name in RESERVED:
            fault = "is defined twice" if name in self.defined else "is a reserved name"
            raise line.error(
                name, f'"{name}" {fault}. Give each value a name of its own, such as {name}2.'
            )
        self.line, self.target = line, str(name)
        self.defined[self.target] = self._step(self.target, self.build(node), node)

    def operands(self, nodes: Sequence[Node], operation: str) -> list[Term]:
        found = super().operands(nodes, operation)
        activation = operation != "exp" and fields.look_up(operation, ACTIVATIONS) is not None
        for k, term in enumerate(found):
            others = [other.expr for other in found if other is not term]
            # An activation is applied to a name, by which it can be differentiated.
            must = k == 0 and activation and not isinstance(term.expr, Quantity)
            divisor = operation == "div" and k == 1 and not cutting.is_constant(term.expr)
            if must or not cutting.stays(term.expr, operation, [term.expr] if divisor else others):
                name = self.names.fresh(self.target, activation, term.expr, term.rank == 2)
                found[k] = Term(self._step(name, term, nodes[k]), term.rank)
        return found

    def _step(self, name: str, term: Term, node: Node) -> Quantity:
        target = Quantity(name, term.shape, rank=term.rank)
        self.steps.append(equation(target, term.expr, self.line.place(_mark(node).column or 1)))
        self.made[target] = term.expr
        return target

    def unknown(self, name: str) -> str:
        if name in self.targets:
            return f'"{name}" is used before it is defined. Move its equation up.'
        return (
            f'"{name}" is unknown. Give it a value, in [inputs] or [parameters], or after --expr. '
            f"{suggestion(name, self.scope)}"
        )

    def loss(self, loss: Loss, *terms: Term, **options: Term) -> Term:
        if len(terms) != 1 + (loss.targets != "none") or options.keys() - loss.options.keys():
            raise TypeError
        p, *target = (
            map(operations.flat, terms) if {term.rank for term in terms} == {1, 2} else terms
        )
        if target and target[0].shape != p.shape:
            raise Misfit(
                f"the output is {p}, but the target is {target[0]}. They need the same shape."
            )
        if target and (given := plain_operand(target[0].expr)) in self.inputs:
            try:
                check_targets(loss, self.inputs[given], "the target")
            except InputError as error:
                raise Misfit(str(error)) from None
        chosen = {
            **loss.options,
            **{key: operations.constant(term, key) for key, term in options.items()},
        }
        call = replace(loss, options=chosen)(
            p.expr, target[0].expr if target else None, self.made.get(p.expr)
        )
        return Term(self.objective.reduced(call, p.shape[0]), 0)


def _mark(node: Node) -> Token:
    """The operator or name that a message points at."""
    return next(
        (child for child in node.children if isinstance(child, Token)), None
    ) or first_token(node)
