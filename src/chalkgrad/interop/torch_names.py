"""What PyTorch calls the entries of chalkgrad's tables."""

from collections.abc import Mapping
from typing import Any, NamedTuple


class TorchActivation(NamedTuple):
    module: str
    """In `torch.nn`."""
    function: str
    options: Mapping[str, str] = {}
    """chalkgrad's name for each of PyTorch's options."""
    fixed: Mapping[str, Any] = {}
    """Options for which chalkgrad has one value only."""
    passed: Mapping[str, Any] = {}
    """Options that an exported program sets."""


ACTIVATIONS = {
    "relu": TorchActivation("ReLU", "torch.relu"),
    "leaky-relu": TorchActivation("LeakyReLU", "F.leaky_relu", {"negative_slope": "slope"}),
    "elu": TorchActivation("ELU", "F.elu", fixed={"alpha": 1}),
    "gelu": TorchActivation("GELU", "F.gelu", fixed={"approximate": "none"}),
    "silu": TorchActivation("SiLU", "F.silu"),
    # Past its threshold PyTorch returns z, which only from 40 on is right to double precision.
    "softplus": TorchActivation(
        "Softplus", "F.softplus", fixed={"beta": 1}, passed={"threshold": 40}
    ),
    "sigmoid": TorchActivation("Sigmoid", "torch.sigmoid"),
    "tanh": TorchActivation("Tanh", "torch.tanh"),
    "softmax": TorchActivation("Softmax", "torch.softmax", passed={"dim": 1}),
}


class TorchOptimizer(NamedTuple):
    name: str
    """In `torch.optim`."""
    state: Mapping[str, str]
    """PyTorch's name for the stem of each piece of state."""


_ADAM = {"m": "exp_avg", "v": "exp_avg_sq", "u": "max_exp_avg_sq"}
OPTIMIZERS = {
    "sgd": TorchOptimizer("SGD", {"v": "momentum_buffer"}),
    "adagrad": TorchOptimizer("Adagrad", {"s": "sum"}),
    "rmsprop": TorchOptimizer(
        "RMSprop", {"s": "square_avg", "m": "grad_avg", "v": "momentum_buffer"}
    ),
    "adam": TorchOptimizer("Adam", _ADAM),
    "adamw": TorchOptimizer("AdamW", _ADAM),
}
