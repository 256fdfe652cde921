"""From a problem back to the text of its file."""

import json
import re
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

from chalkgrad.calculus.digits import whole_decimal
from chalkgrad.calculus.evaluate import Values
from chalkgrad.problem import fields
from chalkgrad.problem.keys import ALIASES, FORMAT, KEYS, LAYER_KEYS
from chalkgrad.problem.problem import Problem


def with_values(problem: Problem, values: Values, steps_done: int | None = None) -> Problem:
    """The same problem from other parameters, inputs of a program, or optimiser state."""
    quantities, values = problem.derivation().quantities, {**problem.values, **values}
    typed = {
        name: problem.as_typed(quantities[name], values[name])
        for name in problem.values
        if name in quantities
    }
    keys: dict[str, Any] = {}
    if problem.network:
        given = problem.keys["layers"]
        keys["layers"] = []
        for layer, table in zip(
            problem.network.layers, [given] if isinstance(given, Mapping) else given, strict=True
        ):
            bias = (
                typed[layer.b.name]
                if layer.bias == "own"
                else layer.bias
                if layer.bias_inside
                else None
            )
            activation = fields.keyed(table, "", LAYER_KEYS, ALIASES).get("activation", "linear")
            keys["layers"].append(
                {"weights": typed[layer.W.name], "bias": bias, "activation": activation}
            )
    for key in problem.keys.keys() & {"inputs", "parameters"}:
        keys[key] = {name: typed.get(name, value) for name, value in problem.keys[key].items()}
    if steps_done := problem.steps_done if steps_done is None else steps_done:
        keys["state"] = {"step": steps_done} | {
            n: v for n, v in typed.items() if quantities[n].kind == "state"
        }
    return problem.replace(**keys)


def to_toml(problem: Problem, notes: Mapping[str, str] | None = None) -> str:
    """The problem's file. `notes` are comments, each put beside the first use of its key."""
    unused = dict(notes or {})

    def lines(table: Mapping[str, Any]) -> list[str]:
        return [
            f"{_key(key)} = {_value(value)}" + (f"  # {unused.pop(key)}" if key in unused else "")
            for key, value in table.items()
            if value is not None
        ]

    keys = {key: problem.keys[key] for key in KEYS if key in problem.keys} | {"format": FORMAT}
    layers = keys.pop("layers", [])
    tables = {
        key: keys.pop(key) for key in ("symbols", "inputs", "parameters", "state") if key in keys
    }
    text = lines({"format": FORMAT} | keys)
    for layer in [layers] if isinstance(layers, Mapping) else layers:
        text += ["", "[[layers]]", *lines(layer)]
    for key, table in tables.items():
        text += ["", f"[{key}]", *lines(table)]
    return "\n".join(text) + "\n"


def _key(key: str) -> str:
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else _value(key)


def _value(value: Any) -> str:
    value = fields.unwrapped(value)
    if isinstance(value, Mapping):
        return (
            "{ "
            + ", ".join(f"{_key(k)} = {_value(v)}" for k, v in value.items() if v is not None)
            + " }"
        )
    if isinstance(value, list):
        entries = [_value(entry) for entry in value]
        if sum(map(len, entries)) > 70 and entries[0].startswith("["):
            return "[\n" + "".join(f"  {row},\n" for row in entries) + "]"
        return f"[{', '.join(entries)}]"
    if isinstance(value, bool | int | float | fields.Typed):
        return str(value).lower()
    if isinstance(value, str):
        lines = [
            json.dumps(line, ensure_ascii=False).replace("\x7f", "\\u007f")
            for line in value.split("\n")
        ]
        return (
            lines[0]
            if len(lines) == 1
            else '"""\n' + "\n".join(line[1:-1] for line in lines) + '"""'
        )
    if not isinstance(value, Fraction):
        return repr(float(value))
    decimal = whole_decimal(value)
    if decimal is None or len(decimal.as_tuple().digits) > 40:
        return f'"{value}"' if len(str(value)) <= 40 else repr(float(value))
    return f"{decimal:f}" if -7 < decimal.adjusted() < 16 else f"{decimal:e}"
