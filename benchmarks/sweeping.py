"""A sweep of 16,384 2-4-1 networks on XOR, beside JAX's `vmap` of a jitted `lax.scan`.

chalkgrad's time is the whole of `cg.sweep`: drawing the weights, training and scoring.
"""

import os
import tempfile

import jax
import numpy as np
from peers import jax_trainer
from training import fastest, job_for, timed

import chalkgrad as cg
from chalkgrad.training.sweeps.plan import starts

RUNS, STEPS, JAX_STEPS, GOAL = 16_384, 10_000, 300, 30


def measure(activation):
    layers = [{"size": 4, "activation": activation}, {"size": 1}]
    problem = cg.Problem(data="xor", layers=layers, learning_rate=0.1)
    names, job = [q.name for q in problem.parameters], job_for(problem, 0)
    runs = {"seed": np.arange(RUNS, dtype=np.uint64), "learning_rate": np.full(RUNS, 0.1)}
    weights = [starts(problem, {}, set(names), (), runs)[name] for name in names]
    train = jax.jit(jax.vmap(jax_trainer(job, JAX_STEPS)))
    jax_first, (trained, _) = timed(lambda: jax.block_until_ready(train(weights)))
    first, ours = timed(lambda: cg.sweep(problem, JAX_STEPS, seeds=RUNS))
    again, _ = timed(lambda: cg.sweep(problem, JAX_STEPS, seeds=RUNS))

    # The sum of the losses of one more step is the loss of the trained weights.
    gaps = np.abs(jax.vmap(jax_trainer(job, 1))(trained)[1] - ours["loss"])
    differing = int(np.sum(~(gaps < 1e-9)))
    # Short decimals put some starts exactly on a ReLU's kink, where rounding takes either side.
    on_kink = np.abs(job.x @ weights[0] + weights[1]).min(axis=(1, 2)) < 1e-12
    if np.any(~(gaps < 1e-9) & ~(on_kink & (activation == "relu"))):
        raise SystemExit(f"{activation}: the losses of {differing} runs differ")

    jobs = {
        "chalkgrad": lambda: cg.sweep(problem, STEPS, seeds=RUNS),
        "JAX": lambda: jax.block_until_ready(train(weights)),
    }
    seconds = fastest(jobs, rounds=5)
    ours, theirs = (
        1e9 * seconds["chalkgrad"] / STEPS / RUNS,
        1e9 * seconds["JAX"] / JAX_STEPS / RUNS,
    )
    print(
        f"| 2-4-1 {activation} | {ours:.2f} | {theirs:.1f} | {theirs / ours:.1f} "
        f"| {GOAL}{'' if theirs / ours >= GOAL else ', missed'} | {first - again:.2f} "
        f"| {jax_first - seconds['JAX']:.2f} | {differing} |"
    )


if __name__ == "__main__":
    print(
        "| Network | chalkgrad ns per update | JAX ns per update | JAX ÷ chalkgrad | Goal "
        "| Compiling s | JAX compiling s | Runs that start on a kink and differ |"
    )
    print("|---" + "|--:" * 7 + "|")
    with tempfile.TemporaryDirectory() as os.environ["CHALKGRAD_CACHE"]:
        for name in ("relu", "tanh"):
            measure(name)
