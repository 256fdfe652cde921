"""The same training job in JAX, PyTorch and scikit-learn. None of this imports chalkgrad.

Each peer takes a `Job` and a number of epochs, and returns a function that trains from the start
and gives the weights. As a script, `peers.py NAME JOB.pickle EPOCHS` is a whole process.
"""

import pickle
import sys
import warnings
from typing import NamedTuple

import numpy as np


class Job(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    weights: list
    """W1, b1, W2, b2, …; each W is inputs × neurons."""
    activation: str
    softmax: bool
    """Softmax and cross-entropy, or else a linear output and half the squared error."""
    adam: bool
    rate: float
    batch: int
    orders: np.ndarray | None
    """The order of the rows in each epoch. Peers are given it, and do not pay for shuffling."""


def jax_trainer(job, epochs):
    """A function from starting weights to trained ones, and the sum of the losses."""
    import jax
    import jax.numpy as jnp

    jax.config.update("jax_enable_x64", True)
    activation = {"relu": jax.nn.relu, "tanh": jnp.tanh, "sigmoid": jax.nn.sigmoid}[job.activation]
    x, y = jnp.asarray(job.x), jnp.asarray(job.y)

    def loss(weights, h, target):
        for W, b in zip(weights[:-2:2], weights[1::2], strict=False):
            h = activation(h @ W + b)
        z = h @ weights[-2] + weights[-1]
        each = -target * jax.nn.log_softmax(z) if job.softmax else (z - target) ** 2 / 2
        return each.sum() / job.batch

    def step(state, batch):
        weights, moments, total = state
        value, gradients = jax.value_and_grad(loss)(weights, *batch)
        if job.adam:
            m, v, t = moments
            m = [0.9 * a + (1 - 0.9) * g for a, g in zip(m, gradients, strict=True)]
            v = [0.999 * a + (1 - 0.999) * g * g for a, g in zip(v, gradients, strict=True)]
            moments = m, v, t + 1
            gradients = [
                a / (1 - 0.9**t) / (jnp.sqrt(b / (1 - 0.999**t)) + 1e-8)
                for a, b in zip(m, v, strict=True)
            ]
        weights = [w - job.rate * g for w, g in zip(weights, gradients, strict=True)]
        return (weights, moments, total + value), None

    def epoch(state, order):
        tables = (x, y) if order is None else (x[order], y[order])
        batches = [table.reshape(-1, job.batch, table.shape[1]) for table in tables]
        return jax.lax.scan(step, state, batches)

    def train(weights):
        zeros = [jnp.zeros_like(w) for w in weights]
        start = weights, (zeros, zeros, 1.0) if job.adam else (), jnp.zeros((), x.dtype)
        orders = None if job.orders is None else job.orders[:epochs]
        (weights, _, total), _ = jax.lax.scan(epoch, start, orders, length=epochs)
        return weights, total

    return train


def with_jax(job, epochs):
    import jax

    train = jax.jit(jax_trainer(job, epochs))
    return lambda: jax.block_until_ready(train(job.weights))[0]


def with_torch(job, epochs):
    import torch

    activation = getattr(torch, job.activation)
    x, y = torch.from_numpy(job.x), torch.from_numpy(job.y)

    def train():
        weights = [torch.tensor(w, requires_grad=True) for w in job.weights]
        optimizer = (torch.optim.Adam if job.adam else torch.optim.SGD)(weights, lr=job.rate)
        for epoch in range(epochs):
            order = slice(None) if job.orders is None else job.orders[epoch]
            for h, target in zip(x[order].split(job.batch), y[order].split(job.batch), strict=True):
                for W, b in zip(weights[:-2:2], weights[1::2], strict=False):
                    h = activation(torch.addmm(b, h, W))
                z = torch.addmm(weights[-1], h, weights[-2])
                if job.softmax:
                    loss = torch.nn.functional.cross_entropy(z, target)
                else:
                    loss = torch.nn.functional.mse_loss(z, target) * (z.shape[1] / 2)
                optimizer.zero_grad()
                loss.backward()
                optimizer.step()
        return [w.detach().numpy() for w in weights]

    return train


def with_sklearn(job, epochs):
    """It draws its own shuffles, and its Adam adds epsilon elsewhere: those results differ."""
    from sklearn.neural_network import MLPClassifier, MLPRegressor

    y = job.y.argmax(1) if job.softmax else job.y if job.y.shape[1] > 1 else job.y[:, 0]
    model = (MLPClassifier if job.softmax else MLPRegressor)(
        hidden_layer_sizes=[W.shape[1] for W in job.weights[:-2:2]],
        activation=job.activation,
        solver="adam" if job.adam else "sgd",
        alpha=0,
        momentum=0,
        batch_size=job.batch,
        learning_rate_init=job.rate,
        shuffle=job.orders is not None,
        max_iter=1,
        n_iter_no_change=10**9,
        warm_start=True,
    )
    warnings.filterwarnings("ignore", module="sklearn")
    model.fit(job.x, y).set_params(max_iter=epochs)

    def train():
        model.coefs_ = [W.copy() for W in job.weights[::2]]
        model.intercepts_ = [b[0].copy() for b in job.weights[1::2]]
        model.fit(job.x, y)
        return [w for pair in zip(model.coefs_, model.intercepts_, strict=True) for w in pair]

    return train


PEERS = {"JAX": with_jax, "PyTorch": with_torch, "scikit-learn": with_sklearn}

if __name__ == "__main__":
    name, path, count = sys.argv[1:]
    with open(path, "rb") as file:
        PEERS[name](Job(*pickle.load(file)), int(count))()
