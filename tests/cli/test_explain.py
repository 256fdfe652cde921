import json
import subprocess
import sys

import pytest
from commands import run

import chalkgrad as cg


def test_alone_it_works_the_first_example_in_any_pipe():
    done = run("explain", PYTHONIOENCODING="cp1252", COLUMNS="60")
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout == cg.explain().text(60)


def test_no_color_wins():
    assert "\x1b[" in run("explain", FORCE_COLOR="1").stdout
    assert "\x1b[" not in run("explain", FORCE_COLOR="1", NO_COLOR="1").stdout


def test_json_has_the_documented_shape():
    data = json.loads(
        run("explain", "--format", "json", "--steps", 2, "--set", "learning_rate=0.1").stdout
    )
    assert (data["format"], len(data["steps"]), set(data["after"])) == (1, 2, {"y_hat", "L"})
    assert data["steps"][0]["z2"] == [-0.25]
    assert data["steps"][0]["dL/dx"] == [-0.1125, 0.2125]
    assert data["steps"][1]["L"] == 0.294288330078125


def test_an_expression_on_one_line():
    done = run(
        "explain", "--expr", "f = (x + y) * z", "x=-2,", "y", "=", "5", "z=-4", "--format", "json"
    )
    assert json.loads(done.stdout)["steps"] == [
        {"q": 3, "f": -12, "df/dq": -4, "df/dz": 3, "df/dx": -4, "df/dy": -4}
    ]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["mazure"], 'Did you mean "mazur"?'),
        (["--set", "los=mse"], 'Did you mean "loss"?'),
        (["-o", "x.docx"], ".md"),
        (["--steps", "10000", "--every-step", "-o", "x.html"], "a page holds at most"),
        (["--digits", "0"], "digits is 0"),
        (["--style", "matrix"], 'Did you mean "matrices"?'),
    ],
)
def test_bad_input_exits_with_2_and_one_message(tmp_path, arguments, said):
    done = run("explain", *arguments, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert said in done.stderr
    assert not list(tmp_path.iterdir())


def test_an_output_never_replaces_an_input_nor_a_good_file_with_a_failure(tmp_path):
    assert run("new", "2-2-1", "-o", "net.json", cwd=tmp_path).returncode == 0
    before = (tmp_path / "net.json").read_text()
    (tmp_path / "link.json").symlink_to("net.json")
    (tmp_path / "old.md").write_text("old")
    assert run("explain", "net.json", "-o", "link.json", cwd=tmp_path).returncode == 2
    assert run("new", "3-1", "-o", "net.json", cwd=tmp_path).returncode == 2
    assert (
        run("explain", "net.json", "--set", "y=[1, 2]", "-o", "old.md", cwd=tmp_path).returncode
        == 2
    )
    assert (tmp_path / "net.json").read_text() == before
    assert (tmp_path / "old.md").read_text() == "old"


def test_new_writes_a_commented_file_that_explains(tmp_path):
    run("new", "2-3-1", "--activation", "tanh", "-o", "net.toml", cwd=tmp_path)
    assert "# a row per neuron" in (tmp_path / "net.toml").read_text("utf-8")
    assert "2-3-1 network · tanh" in run("explain", "net.toml", cwd=tmp_path).stdout


def test_examples_are_listed_with_credit_and_each_has_a_title():
    listed = " ".join(run("examples").stdout.split())
    for name, problem in cg.examples().items():
        assert f"{name} {problem.title}" in listed
        assert problem.credit in listed


def test_a_closed_pipe_is_no_error_message():
    command = [sys.executable, "-m", "chalkgrad", "explain", "--steps", "10"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
