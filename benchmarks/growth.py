"""Every feature on a small input and on one ten times larger, by command and from Python.

The Python time is that of a second call in one process, so it leaves out start-up and imports.
Name jobs as arguments to run only those.
"""

import contextlib
import json
import multiprocessing
import random
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from chains import chain
from timing import CHALKGRAD, ENVIRONMENT, run

import chalkgrad as cg


def network(n):
    """Layers of three neurons, so that everything is written out and drawn."""
    cg.new("-".join(["3"] * (n + 1)), activation="tanh", seed=n).replace(learning_rate=0.01).save(
        "p.toml"
    )


def wide(n):
    cg.new(f"{n}-50-10", activation="softmax").save("p.toml")


def equations(n):
    Path("p.toml").write_text(chain(n))


def notes(n):
    network(n)
    Path("work.md").write_text(cg.explain("p.toml").markdown(), encoding="utf-8")


def slip(n):
    network(n)
    values = json.loads(cg.explain("p.toml").json())["steps"][0]
    values["dL/dW1"][0][0] *= -1
    Path("work.md").write_text("".join(f"{name} = {value}\n" for name, value in values.items()))


def code(n):
    network(n)
    names = ", ".join(q.name for q in cg.load("p.toml").parameters)
    Path("mine.py").write_text(
        f"def gradients(x, y, {names}):\n    return [0 * p for p in ({names})]\n"
    )


def table(n):
    rng = random.Random(n)
    rows = [[round(rng.gauss(0, 1), 3) for _ in range(6)] for _ in range(n)]
    lines = [",".join(map(str, row)) + f",{'ab'[row[0] * row[1] > 0]}\n" for row in rows]
    Path("rows.csv").write_text("p,q,r,s,t,u,kind\n" + "".join(lines))
    layers = [{"size": 12, "activation": "tanh"}, {"size": 2, "activation": "softmax"}]
    keys = {"loss": "cross-entropy", "learning_rate": 0.05, "batch_size": 25}
    cg.train(cg.Problem(data="rows.csv", layers=layers, **keys), 10).save("p.toml")


def a_class(n):
    cg.exercises("han-kamber", n).save("set", pdf=False)
    Path("answers").mkdir()
    for variant in Path("set/problems").iterdir():
        values = json.loads(cg.explain(variant).json())["steps"][0]
        values["L"] *= 2
        Path("answers", f"{variant.stem}.txt").write_text(
            "".join(f"{k} = {v}\n" for k, v in values.items())
        )


def nothing(n):
    pass


def saving(name, options="", keywords=""):
    return f"explain p.toml -o {name} {options}", f"cg.explain('p.toml').save('{name}', {keywords})"


TEXT = "explain p.toml", "cg.explain('p.toml').text()"
CHECK = "check p.toml work.md", "cg.check('p.toml', 'work.md').text()"
DRAW = "draw p.toml -o x.svg", "cg.draw('p.toml').save('x.svg')"
JOBS = {
    "explain": ("layers", 3, network, *TEXT),
    "explain, wide": ("inputs", 100, wide, *TEXT),
    "explain, equations": ("equations", 60, equations, *TEXT),
    "explain, steps": (
        "steps",
        300,
        nothing,
        "explain mazur --steps {n}",
        "cg.explain('mazur', {n}).text()",
    ),
    "explain, scalar": (
        "layers",
        3,
        network,
        "explain p.toml --style scalar",
        "cg.explain('p.toml', style='scalar').text()",
    ),
    "LaTeX": ("layers", 3, network, *saving("x.tex")),
    "page": ("layers", 3, network, *saving("x.html")),
    "handout": ("layers", 3, network, *saving("x.pdf")),
    "slides": ("layers", 2, network, *saving("x.pdf", "--slides", "slides=True")),
    "GIF": ("equations", 2, equations, *saving("x.gif")),
    "draw": ("layers", 3, network, *DRAW),
    "draw, graph": ("equations", 60, equations, *DRAW),
    "new": ("neurons", 3, nothing, "new 3-{n}-2", "cg.new('3-{n}-2')"),
    "check, notes": ("layers", 3, notes, *CHECK),
    "check, a slip": ("layers", 3, slip, *CHECK),
    "check-code": (
        "layers",
        2,
        code,
        "check-code p.toml mine.py:gradients",
        "cg.check_code(__import__('mine').gradients, 'p.toml')",
    ),
    "train": ("rows", 20_000, table, "train p.toml --epochs 20", "cg.train('p.toml', epochs=20)"),
    "training report": (
        "rows",
        2_000,
        table,
        "train p.toml --epochs 5 --report x.html",
        "cg.train('p.toml', epochs=5).save('x.html')",
    ),
    "predict": (
        "rows",
        20_000,
        table,
        "predict p.toml rows.csv -o x.csv",
        "cg.predict('p.toml', 'rows.csv').save('x.csv')",
    ),
    "sweep": (
        "seeds",
        3_000,
        nothing,
        "sweep xor --seeds {n} --steps 1000 -o x.csv",
        "cg.sweep('xor', 1000, seeds={n}).save('x.csv')",
    ),
    "export": ("inputs", 100, wide, "export p.toml -o x.py", "cg.export('p.toml').save('x.py')"),
    "exercises": (
        "variants",
        10,
        nothing,
        "exercises han-kamber --count {n} -o x",
        "cg.exercises('han-kamber', {n}).save('x')",
    ),
    "mark": (
        "students",
        10,
        a_class,
        "mark set answers -o x.csv",
        "cg.mark('set', 'answers').save('x.csv')",
    ),
    "site": ("layers", 3, network, "site p.toml -o x", "cg.site('p.toml').save('x')"),
}
TWICE = (
    "import time, chalkgrad as cg\nfor _ in 1, 2: start = time.perf_counter(); "
    "{}\nprint(time.perf_counter() - start)"
)


def measured(n, prepare, command, call):
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        # Apart, as a child process starts with its parent's peak memory.
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as apart:
            apart.submit(prepare, n).result()
        python = [sys.executable, "-c", TWICE.format(call.format(n=n))]
        inside = float(subprocess.check_output(python, env=ENVIRONMENT))
        return *run([*CHALKGRAD, *command.format(n=n).split()], statuses=(0, 1)), inside


print(
    "| Job | Input | Command, s | Peak MB | Python, s | Python, growth |\n|---|---|--:|--:|--:|--:|"
)
for name in sys.argv[1:] or JOBS:
    unit, n, *job = JOBS[name]
    (a, a_peak, a_inside), (b, b_peak, b_inside) = measured(n, *job), measured(10 * n, *job)
    print(
        f"| {name} | {n:,} → {10 * n:,} {unit} | {a:.2f} → {b:.2f} | {a_peak:.0f} → {b_peak:.0f} "
        f"| {a_inside:.3f} → {b_inside:.3f} | {b_inside / a_inside:.1f}× |",
        flush=True,
    )
