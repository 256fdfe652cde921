"""Reads printed LaTeX arithmetic back into numbers, knowing nothing of how it was made."""

import math
import re

import numpy as np
import torch
import torch_oracle
from lark import Lark, Transformer, v_args
from lark.exceptions import LarkError, VisitError

GRAMMAR = r"""
?sum: signed | sum "+" signed -> add | sum "-" signed -> sub
?signed: product | "-" signed -> neg
?product: factor | product ("\\cdot" | "\\," | "\\times") factor -> times
    | product "\\odot" factor -> each
    | summed | product ("\\cdot" | "\\," | "\\odot") summed -> times
summed: "\\sum" ["_{" TEXT "}"] "\\," product
?factor: atom | atom "^{" sum "}" -> power | atom "^{\\top}" -> transpose
    | "e^{" sum "}" -> exp
?atom: NUMBER -> number | "(" sum ")" | "\\frac{" sum "}{" sum "}" -> div
    | "\\sqrt{" sum "}" -> sqrt
    | "\\lvert" sum "\\rvert" -> abs | "[" sum ">" sum "]" -> wins
    | "\\begin{bmatrix}" cells ("\\\\" cells)* "\\end{bmatrix}" -> matrix
    | NAME [PRIME] "(" argument ("," argument)* ")" -> call
?argument: sum | TEXT
cells: sum ("&" sum)*
PRIME: "'"
NAME: /\\mathrm\{\w+\}|\\(max|min|ln|exp|sin|cos|tanh|sigma|Phi|varphi)(?![a-z])/
TEXT: /\\text\{[^}]*\}/
NUMBER: /\d+(\.\d+)?/
%ignore " "
"""
PARSER = Lark(GRAMMAR, start="sum", parser="lalr")


class NotArithmetic(Exception):
    """It names a function that only the entry-by-entry link spells out."""


@v_args(inline=True)
class Reader(Transformer):
    def __init__(self, columns, slope):
        self.columns, self.slope = columns, slope

    def number(self, text):
        return np.array([[float(text)]])

    def cells(self, *entries):
        return [entry.item() for entry in entries]

    def matrix(self, *rows):
        return np.array(rows)

    def times(self, a, b):
        return a * b if 1 in (a.size, b.size) else a @ b

    def summed(self, over, x):
        if over is None:
            return x.sum(keepdims=True)
        return x.sum(
            axis=int(("samples" in over or "each column" in over) == self.columns(x)), keepdims=True
        )

    def transpose(self, x):
        return x.T

    def wins(self, a, b):
        return (1 + np.sign(a - b)) / 2

    add, sub, each = staticmethod(np.add), staticmethod(np.subtract), staticmethod(np.multiply)
    div, power, neg = staticmethod(np.divide), staticmethod(np.power), staticmethod(np.negative)
    exp, sqrt, abs = staticmethod(np.exp), staticmethod(np.sqrt), staticmethod(np.abs)

    def call(self, name, prime, *args):
        name, x = re.findall(r"\w+", name)[-1], args[0]
        if name in ("max", "min"):
            values = np.broadcast_arrays(*args) if len(args) > 1 else x.ravel()
            return np.atleast_2d(getattr(np, name)(values, axis=0))
        simple = {
            "ln": np.log,
            "sign": np.sign,
            "id": np.positive,
            "Phi": np.vectorize(lambda z: math.erfc(-z / math.sqrt(2)) / 2),
            "varphi": lambda z: np.exp(-z * z / 2) / math.sqrt(math.tau),
            "softmax": lambda z: (
                np.exp(z) / np.exp(z).sum(axis=int(not self.columns(z)), keepdims=True)
            ),
        }
        if name in simple:
            return simple[name](x)
        key = {"sigma": "sigmoid", "LeakyReLU": "leaky-relu"}.get(name, name.lower())
        if key not in torch_oracle.ACTIVATIONS or (key == "leaky-relu" and self.slope is None):
            raise NotArithmetic
        z = torch.tensor(x, requires_grad=True)
        h = torch_oracle.ACTIVATIONS[key](z, *[self.slope] * (key == "leaky-relu"))
        return (torch.autograd.grad(h.sum(), z)[0] if prime else h).detach().numpy()


def value(text, columns, slope=None):
    """The matrix that some LaTeX comes to, or None if it has symbols in it."""
    try:
        tree = PARSER.parse(re.sub(r"\\left(?=[(\[\\])|\\right(?=[)\]\\])", "", text))
        with np.errstate(all="ignore"):
            return Reader(columns, slope).transform(tree)
    except VisitError as error:
        if isinstance(error.orig_exc, NotArithmetic):
            return None
        raise AssertionError(f"{text}: {error.orig_exc}") from None
    except LarkError:
        return None
