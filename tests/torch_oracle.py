"""PyTorch's numbers for a problem's keys, in float64. It shares no code with chalkgrad."""

import re

import numpy as np
import torch
import torch.nn.functional as F

ACTIVATIONS = {
    "linear": lambda z: z + 0,
    "relu": F.relu,
    "leaky-relu": lambda z, slope=0.01: F.leaky_relu(z, slope),
    "elu": F.elu,
    "gelu": F.gelu,
    "silu": F.silu,
    "softplus": lambda z: F.softplus(z, threshold=700),
    "sigmoid": torch.sigmoid,
    "tanh": torch.tanh,
    "softmax": lambda z: F.softmax(z, -1),
    "sin": torch.sin,
    "cos": torch.cos,
    "exp": torch.exp,
}
LOSSES = {  # summed over the samples
    "half-squared": lambda p, y: F.mse_loss(p, y, reduction="sum") / 2,
    "squared": lambda p, y: F.mse_loss(p, y, reduction="sum"),
    "mse": lambda p, y: F.mse_loss(p, y) * len(torch.atleast_2d(p)),
    "absolute": lambda p, y: F.l1_loss(p, y, reduction="sum"),
    "huber": lambda p, y, threshold=1.0: F.huber_loss(p, y, reduction="sum", delta=threshold),
    "hinge": lambda p, y: F.relu(1 - y * p).sum(),
    "binary-cross-entropy": lambda p, y: F.binary_cross_entropy(p, y, reduction="sum"),
    "cross-entropy": lambda p, y: -(y * p.log()).sum(),
    "output": lambda p, y: p.sum(),
}
OPTIMIZERS = {
    "sgd": "SGD",
    "adagrad": "Adagrad",
    "rmsprop": "RMSprop",
    "adam": "Adam",
    "adamw": "AdamW",
}


def tensor(values):
    return torch.tensor(values, dtype=torch.float64, requires_grad=True)


def _call(table, entry, *args):
    options = {"name": entry} if isinstance(entry, str) else dict(entry)
    return table[options.pop("name")](*args, **options)


def layered(keys, steps):
    """A dict of quantities for each update."""
    parameters = {}
    for n, layer in enumerate(keys["layers"], 1):
        parameters[f"W{n}"] = tensor(layer["weights"])
        if isinstance(layer.get("bias"), list):
            parameters[f"b{n}"] = tensor(layer["bias"])
    options = dict(keys["optimizer"])
    name = OPTIMIZERS[options.pop("name")]
    optimizer = getattr(torch.optim, name)(parameters.values(), lr=keys["learning_rate"], **options)
    size = min(keys["batch_size"], len(keys["x"]))
    starts, results = range(0, len(keys["x"]), size), []
    for step in range(steps):
        rows = slice(start := starts[step % len(starts)], start + size)
        values, penalty, held = {"x": tensor(keys["x"][rows])}, 0, []
        h = values["x"]
        for n, layer in enumerate(keys["layers"], 1):
            W = parameters[f"W{n}"] if keys["layout"] == "Wx" else parameters[f"W{n}"].T
            b = parameters.get(f"b{n}", 0)
            if isinstance(layer.get("bias"), str):
                b, W = (W[:, 0], W[:, 1:]) if layer["bias"] == "first" else (W[:, -1], W[:, :-1])
                held += [(b, b.detach().clone())] if f"b{n}" in keys["frozen"] else []
            values[f"z{n}"] = z = h @ W.T + b
            h = values["y_hat" if n == len(keys["layers"]) else f"h{n}"] = _call(
                ACTIVATIONS, layer["activation"], z
            )
            penalty = penalty + keys["l2"] / 2 * (W**2).sum() + keys["l1"] * W.abs().sum()
        y = tensor(keys["y"][rows]).detach() if "y" in keys else None
        loss = (
            _call(LOSSES, keys["loss"], h, y) / (len(h) if keys["reduction"] == "mean" else 1)
            + penalty
        )
        found = _differentiated(loss, values | parameters)
        found = {
            k: v[0] if size == 1 and k.removeprefix("dL/d") in values else v
            for k, v in found.items()
        }
        for key, parameter in parameters.items():
            parameter.grad = None if key in keys["frozen"] else torch.tensor(found[f"dL/d{key}"])
        optimizer.step()
        for view, old in held:
            view.detach().copy_(old)
        results.append(
            found | {f"{key}_new": p.detach().numpy().copy() for key, p in parameters.items()}
        )
    return results


def _differentiated(loss, named):
    gradients = torch.autograd.grad(loss, list(named.values()), materialize_grads=True)
    values = (
        named | {f"dL/d{name}": g for name, g in zip(named, gradients, strict=True)} | {"L": loss}
    )
    return {name: np.array(value.detach().numpy()) for name, value in values.items()}


class _Counted(torch.Tensor):
    """Indexed from 1, with a vector times one row as their outer product."""

    def at(self, *places):
        return self[tuple(k - 1 for k in places)]

    def __matmul__(self, other):
        outer = self.ndim == 1 and other.ndim == 2 and len(other) == 1
        return torch.outer(self, other[0]) if outer else torch.matmul(self, other)


def _sliding(one, two):
    return lambda x, *args, **options: (one, two)[x.ndim - 1](x[None, None], *args, **options)[0, 0]


def _mean_loss(loss):
    return lambda p, y, **options: loss(p, y, **options) / len(torch.atleast_2d(p))


def _concat(*parts):
    shaped = torch.atleast_2d if any(p.ndim == 2 for p in parts) else torch.atleast_1d
    return torch.cat([shaped(part) for part in parts])


def _extreme(both, whole):
    def extreme(a, *more):
        return both(a, more[0] + 0 * a) if len(more) == 1 else whole(torch.stack([a, *more]))

    return extreme


FUNCTIONS = {
    **{name.replace("-", "_"): f for name, f in ACTIVATIONS.items()},
    **{name.replace("-", "_"): _mean_loss(f) for name, f in LOSSES.items()},
    **{name: getattr(torch, name) for name in ("log", "abs", "sum", "mean", "flatten")},
    "sqrt": lambda x: x**0.5,
    "max": _extreme(torch.maximum, torch.amax),
    "min": _extreme(torch.minimum, torch.amin),
    "transpose": lambda x: x.T if x.ndim == 2 else x[None],
    "concat": _concat,
    "conv": lambda x, k, stride=1, padding=0: _sliding(F.conv1d, F.conv2d)(
        x, k[None, None], None, stride, padding
    ),
    "maxpool": _sliding(F.max_pool1d, F.max_pool2d),
    "avgpool": _sliding(F.avg_pool1d, F.avg_pool2d),
}


def program(keys):
    """Runs a test's own `forward` text as Python."""
    given = keys.get("inputs", {}) | keys.get("parameters", {})
    named = {name: tensor(value).as_subclass(_Counted) for name, value in given.items()}
    for line in keys["forward"].strip().splitlines():
        name, formula = (part.strip() for part in line.split("=", 1))
        formula = re.sub(r"\[([\d,]+)\]", r".at(\1)", formula.replace("^", "**"))
        named[name] = eval(formula, FUNCTIONS | named) + 0
    return _differentiated(named.pop(name), named)
