"""Checking a learner's gradient function."""

import numpy as np
import pytest

import chalkgrad as cg

WIDE = {
    "x": [1, 2],
    "y": [1],
    "learning_rate": 0.1,
    "layers": [{"size": 3, "activation": "relu"}, {"size": 1}],
}


def backprop(x, y, W1, b1, W2, b2, fault=""):
    z = W1 @ x + (0 if fault == "missing-bias" else b1)
    h = z if fault == "missing-activation" else np.maximum(z, 0)
    error = (W2 @ h + b2 - y) * {"flipped-error-sign": -1, "factor-of-two": 2}.get(fault, 1)
    dW2 = np.outer(error, z if fault == "z-for-h" else h)
    back = (W2 - 0.1 * dW2 if fault == "updated-weights" else W2).T @ error
    delta = back * (1 if fault == "missing-activation-derivative" else z > 0)
    dW1 = np.outer(x, delta) if fault == "transposed-gradient" else np.outer(delta, x)
    return {"dW1": dW1, "db1": delta, "dW2": dW2, "db2": error}


def stepped(x, y, params, lr, sign=-1):
    return {k: value + sign * lr * backprop(x, y, **params)[f"d{k}"] for k, value in params.items()}


def in_place(x, y, params, learning_rate):
    for name, value in stepped(x, y, params, learning_rate).items():
        params[name][...] = value


@pytest.mark.parametrize(
    "function",
    [
        backprop,
        stepped,
        in_place,
        lambda x, y, weights, biases: backprop(x, y, weights[0], biases[0], weights[1], biases[1]),
        lambda x, y, params: list(backprop(x, y, **params).values()),
        lambda x, y, params, lr: list(stepped(x, y, params, lr).values()),
        lambda **given: (0.5, {k[1:]: v.astype("float32") for k, v in backprop(**given).items()}),
    ],
)
@pytest.mark.parametrize("problem", ["first-example", WIDE])
def test_right_code_passes_however_it_returns(function, problem):
    report = cg.check_code(function, problem)
    assert (
        report
        and len(report.entries) == 4
        and "the initialisation" in " ".join(report.text().split())
    )


@pytest.mark.parametrize(
    ("fault", "layer"),
    [
        ("missing-bias", 1),
        ("missing-activation", 1),
        ("missing-activation-derivative", 1),
        ("z-for-h", 2),
        ("flipped-error-sign", 2),
        ("factor-of-two", 2),
        ("updated-weights", 1),
        ("transposed-gradient", 1),
    ],
)
def test_a_fault_is_named_even_where_the_problem_hides_it(fault, layer):
    report = cg.check_code(lambda **given: backprop(**given, fault=fault), "first-example")
    first = next(e for e in report.entries if e["verdict"] == "wrong")
    assert not report and (first["mistakes"][0], first["layer"]) == (fault, layer)
    assert f"layer {layer}" in report.text()


def test_a_batch_that_is_summed_where_the_loss_is_a_mean():
    def summed(x, y, params):
        each = [backprop(row, target, **params) for row, target in zip(x, y, strict=True)]
        return {name: sum(found[name] for found in each) for name in each[0]}

    problem = WIDE | {"x": [[1, 2], [0, -1], [2, 1]], "y": [[1], [0], [1]]}
    assert cg.check_code(summed, problem).entries[0]["mistakes"] == ["missing-batch-mean"]
    assert cg.check_code(summed, problem | {"reduction": "sum"})


def test_new_weights_that_go_uphill():
    report = cg.check_code(lambda x, y, params, lr: stepped(x, y, params, lr, 1), "first-example")
    assert report.first_wrong == "W2_new" and report.entries[0]["mistakes"][0] == "uphill-update"


@pytest.mark.parametrize(
    ("name", "change", "said"),
    [
        ("dW1", np.transpose, "it is transposed"),
        ("db1", lambda b: b[:, None] * np.ones(3), "broadcast against each other"),
        ("db1", lambda b: b[:, None], "broadcast to (3, 3)"),
        ("db1", np.sum, "broadcast to (3,)"),
    ],
)
def test_a_wrong_shape_is_named(name, change, said):
    def function(**given):
        found = backprop(**given)
        return found | {name: change(found[name])}

    (wrong,) = [e for e in cg.check_code(function, WIDE).entries if e["verdict"] != "right"]
    assert said in wrong["message"]


def test_a_gradient_that_is_left_out_does_not_pass():
    report = cg.check_code(lambda **given: {"dW2": backprop(**given)["dW2"]}, WIDE)
    assert not report and [e["verdict"] for e in report.entries].count("unfinished") == 3


def test_an_exception_is_shown_as_the_learners():
    report = cg.check_code(lambda x, W2: W2 @ x, WIDE)
    assert not report and report.text().startswith("Your code raised ValueError")
    assert "test_code.py" in report.error and "calling.py" not in report.error


def test_an_unknown_argument_is_bad_input():
    with pytest.raises(cg.InputError, match=r'"theta".*x, y, W1, b1, W2, b2'):
        cg.check_code(lambda theta: theta, WIDE)


def test_equations_with_no_parameters():
    problem = {"forward": "f = (x + y) * z", "inputs": {"x": -2, "y": 5, "z": -4}}
    assert cg.check_code(lambda x, y, z: [z, z, x + y], problem)
    assert not cg.check_code(lambda x, y, z: [-4, -4, 3], problem)


@pytest.mark.parametrize("order", ["dW1 dW2 db1 db2", "db1 db2 dW1 dW2", "dW2 db2 dW1 db1"])
def test_the_shapes_show_another_order_of_a_list(order):
    def listed(x, y, params):
        found = backprop(x, y, **params)
        return [found[name] for name in order.split()]

    assert cg.check_code(listed, WIDE)
