"""An activation is one table entry, and reaches every reader with no other edit."""

import shutil
import subprocess

import numpy as np
import pytest
from commands import needs

import chalkgrad as cg
from chalkgrad.calculus.activations import ACTIVATIONS, Activation
from chalkgrad.calculus.expressions import apply

SOFTSIGN = Activation(
    "softsign",
    "softsign",
    lambda z: z / (1 + apply("abs", z)),
    lambda z, h: 1 / (1 + apply("abs", z)) ** 2,
)


@pytest.fixture
def problem(monkeypatch):
    monkeypatch.setitem(ACTIVATIONS, "softsign", SOFTSIGN)
    return cg.load("dead-relu", **{"layers.1.activation": "SoftSign"})


def test_documents_and_pictures(problem, tmp_path):
    lesson = cg.explain(problem)
    assert np.asarray(lesson["dh1/dz1"]) == pytest.approx([1 / 1.8**2, 1 / 1.7**2])
    for output in (lesson.text(), lesson.markdown(), lesson.latex(), lesson.html()):
        assert output.count("softsign") > 5
    cg.draw(problem).save(tmp_path / "net.svg")
    assert "softsign" in (tmp_path / "net.svg").read_text("utf-8")
    assert "softsign" in str(
        cg.draw(problem, "activations").matplotlib().findobj(lambda x: hasattr(x, "get_text"))
    )
    assert cg.explain({"forward": "f = softsign(a)", "inputs": {"a": 1}})["df/da"] == 0.25


def test_the_pdf(problem, tmp_path):
    needs(shutil.which("pdftotext"), "pdftotext")
    cg.explain(problem).save(tmp_path / "lesson.pdf")
    assert (
        subprocess.check_output(["pdftotext", tmp_path / "lesson.pdf", "-"]).count(b"softsign") > 5
    )


def test_the_checker(problem):
    lesson = cg.explain(problem)
    report = cg.check(problem, f"dL/dh1 = {lesson['dL/dh1']}\ndL/dz1 = {lesson['dL/dh1']}")
    assert report.first_wrong == "dL/dz1"
    assert "missing-activation-derivative" in report.json()


@pytest.mark.parametrize("path", ["numpy", "compiled"])
def test_training(problem, path):
    trained = cg.train(problem, 5, path=path).problem
    np.testing.assert_allclose(
        cg.explain(trained)["W1"], cg.explain(problem, 5).steps[-1]["W1_new"]
    )
