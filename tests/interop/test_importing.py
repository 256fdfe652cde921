import warnings

import numpy as np
import pytest
import torch
from sklearn.linear_model import LinearRegression
from sklearn.neural_network import MLPClassifier, MLPRegressor
from torch import nn

import chalkgrad as cg
from chalkgrad.training.engine import Engine

X = np.random.default_rng(0).normal(size=(12, 3))
LABELS = np.arange(12) % 3
ONE_HOT = np.eye(3)[LABELS]


def sequential(*middle, outputs=3, last=()):
    torch.manual_seed(0)
    return nn.Sequential(nn.Linear(3, 4), *middle, nn.Linear(4, outputs), *last).double()


def outputs_of(problem):
    return Engine(problem).forward(X)["y_hat"]


@pytest.mark.parametrize(
    "module",
    [
        *(
            nn.ReLU(),
            nn.LeakyReLU(0.2),
            nn.ELU(),
            nn.GELU(),
            nn.SiLU(),
            nn.Softplus(),
            nn.Sigmoid(),
        ),
        *(nn.Tanh(), nn.Softmax(dim=1), nn.Identity(), nn.Flatten(), nn.Dropout().eval()),
        nn.Sequential(nn.Tanh(), nn.Linear(4, 4, bias=False)),
    ],
    ids=lambda module: type(module).__name__,
)
def test_a_sequential_gives_the_same_outputs(module):
    model = sequential(module)
    np.testing.assert_allclose(
        outputs_of(cg.from_torch(model)), model(torch.tensor(X)).detach(), atol=1e-14
    )


@pytest.mark.parametrize(
    ("loss", "y", "last", "optimizer", "options"),
    [
        (nn.CrossEntropyLoss(), LABELS, (), torch.optim.Adam, {"amsgrad": True}),
        (nn.MSELoss(), ONE_HOT, (), torch.optim.SGD, {"momentum": 0.9, "dampening": 0.1}),
        (nn.L1Loss(reduction="sum"), ONE_HOT, (), torch.optim.RMSprop, {"centered": True}),
        (nn.HuberLoss(delta=0.3), ONE_HOT[:, :1], (), torch.optim.Adagrad, {"lr_decay": 0.1}),
        (nn.BCELoss(), ONE_HOT[:, :1], [nn.Sigmoid()], torch.optim.AdamW, {}),
        (nn.BCEWithLogitsLoss(reduction="sum"), ONE_HOT, (), torch.optim.SGD, {}),
    ],
)
def test_training_goes_on_as_in_pytorch(loss, y, last, optimizer, options):
    model = sequential(nn.Tanh(), outputs=1 if y.shape[1:] == (1,) else 3, last=last)
    model[0].bias.requires_grad_(False)
    optimizer, x, y = (
        optimizer(model.parameters(), lr=0.02, **options),
        torch.tensor(X),
        torch.tensor(y),
    )
    for step in range(5):
        if step == 2:
            engine = Engine(cg.from_torch(model, x, y, loss=loss, optimizer=optimizer))
        optimizer.zero_grad()
        loss(model(x), y).backward()
        optimizer.step()
    engine.advance(3)
    for name, tensor in zip(["W1", "b1", "W2", "b2"], model.parameters(), strict=True):
        np.testing.assert_allclose(
            engine.values()[name].T.ravel(), tensor.detach().ravel(), atol=1e-12
        )


class Skipping(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


@pytest.mark.parametrize(
    ("model", "keys", "message"),
    [
        (sequential(nn.BatchNorm1d(4)), {}, r"model\[1\] is BatchNorm1d"),
        (
            sequential(nn.Sequential(nn.ReLU(), nn.Conv1d(1, 1, 1))),
            {},
            r"model\[1\]\[1\] is Conv1d",
        ),
        (sequential(nn.Dropout()), {}, "Dropout.*eval"),
        (sequential(nn.GELU("tanh")), {}, "approximate='tanh'"),
        (sequential(nn.ELU(2.0)), {}, "alpha=2"),
        (sequential(nn.Softmax(0)), {}, "dim=0"),
        (sequential(nn.ReLU(), nn.Tanh()), {}, "Tanh, but an activation must follow"),
        (sequential(*[nn.Linear(4, 4)] * 2), {}, "shares its weights"),
        (Skipping(nn.Linear(2, 2)), {}, "Skipping"),
        ("model.pt", {}, "must be a torch.nn.Sequential"),
        (sequential(), {"loss": nn.NLLLoss()}, "NLLLoss"),
        (sequential(), {"loss": nn.L1Loss()}, "reduction='mean'"),
        (sequential(), {"loss": nn.CrossEntropyLoss(label_smoothing=0.1)}, "label_smoothing"),
        (sequential(), {"optimizer": torch.optim.NAdam(sequential().parameters())}, "NAdam"),
        (
            sequential(),
            {"optimizer": torch.optim.SGD(sequential().parameters())},
            "none of this model",
        ),
    ],
)
def test_what_is_not_supported_is_refused_by_name(model, keys, message):
    with pytest.raises(cg.InputError, match=message):
        cg.from_torch(model, **keys)


def fitted(model, y):
    with warnings.catch_warnings(action="ignore"):
        return model.fit(X, y)


@pytest.mark.parametrize(
    ("kind", "activation", "y"),
    [
        (MLPClassifier, "relu", np.array(["cat", "dog", "eel"])[LABELS]),
        (MLPClassifier, "logistic", LABELS > 0),
        (MLPClassifier, "tanh", 1 - ONE_HOT),
        (MLPRegressor, "identity", X[:, 0]),
        (MLPRegressor, "tanh", X[:, :2]),
    ],
)
def test_an_mlp_predicts_and_goes_on_training_as_in_scikit_learn(kind, activation, y):
    options = {"solver": "sgd", "alpha": 0.3, "batch_size": 4, "shuffle": False, "max_iter": 2}
    model = kind(
        hidden_layer_sizes=[4, 2], activation=activation, random_state=0, warm_start=True, **options
    )
    expected = getattr(fitted(model, y), "predict_proba", model.predict)(X).reshape(12, -1)
    found = outputs_of(cg.from_sklearn(model))
    np.testing.assert_allclose(found, expected[:, -found.shape[1] :], atol=1e-14)

    engine = Engine(cg.from_sklearn(model, X, y))
    engine.advance(6)
    np.testing.assert_allclose(engine.values()["W1"], fitted(model, y).coefs_[0], atol=1e-13)


@pytest.mark.parametrize(
    ("model", "message"), [(LinearRegression(), "LinearRegression"), (MLPRegressor(), "fit")]
)
def test_other_estimators_are_refused(model, message):
    with pytest.raises(cg.InputError, match=message):
        cg.from_sklearn(model)
