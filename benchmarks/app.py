"""The browser app in Chromium: how soon an edit is redrawn, and how fast it trains flat out.

The static site is timed if `npm install` has put Pyodide in node_modules.
"""

import json
import shutil
import statistics
import subprocess
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from playwright.sync_api import sync_playwright
from timing import CHALKGRAD, ENVIRONMENT, HERE

PYODIDE = HERE.parent / "node_modules" / "pyodide"
EDITS, SECONDS = 25, 3
PLAYGROUND = 60
"""TensorFlow Playground trains one epoch a frame, and most screens show so many a second."""


class Quiet(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def served():
    command = [*CHALKGRAD, "play", "--no-browser"]
    with subprocess.Popen(command, env=ENVIRONMENT, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield next(word for word in server.stdout.readline().split() if "://" in word)
        finally:
            server.terminate()


@contextmanager
def hosted():
    with tempfile.TemporaryDirectory() as folder:
        command = [*CHALKGRAD, "site", "-o", folder, "--pyodide", PYODIDE]
        subprocess.run(command, check=True, capture_output=True)
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=folder)) as host:
            Thread(target=host.serve_forever, daemon=True).start()
            yield f"http://127.0.0.1:{host.server_port}/"
            host.shutdown()


def opened(browser, address):
    page = browser.new_page(viewport={"width": 1440, "height": 800})
    began = time.perf_counter()
    page.goto(address)
    page.wait_for_selector("#waiting", state="hidden", timeout=100_000)
    return page, time.perf_counter() - began


def measured(page, name, argument):
    script = (HERE / "app.js").read_text(encoding="utf-8").replace("export ", "")
    return page.evaluate(f"() => {{ {script}; return {name}({json.dumps(argument)}); }}")


def editing(browser, address, where, goal):
    page, ready = opened(browser, address)
    times = measured(page, "edits", EDITS)
    page.close()
    found = f"median {statistics.median(times):.0f} ms, from {min(times):.0f} to {max(times):.0f}"
    print(f"| An edit to the first example, redrawn, {where} | {found} | {goal} ms |")
    print(f"| The first lesson appears, {where} | {ready:.1f} s | |")


def training(browser, address):
    page, _ = opened(browser, f"{address}#view=train")
    page.get_by_text("Use the circle data").click()
    page.get_by_text("250 to train on").wait_for()
    page.select_option("#speed", label="Flat out")
    frames, epochs = measured(page, "flatOut", SECONDS)
    page.close()
    print(f"| Frames a second, flat out (circle, 2-4-2-1, batch 10) | {frames:.0f} | 30 |")
    ratio = f"{epochs / PLAYGROUND:,.0f} × one a frame at {PLAYGROUND} Hz"
    print(f"| Epochs a second, meanwhile | {epochs:,.0f} ({ratio}) | 600 |")


def main():
    print("| Job | Measured | Goal |\n|---|--:|--:|")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        with served() as address:
            editing(browser, address, "served", 100)
            training(browser, address)
        if PYODIDE.is_dir():
            with hosted() as address:
                editing(browser, address, "on the static site", 300)


if __name__ == "__main__":
    main()
