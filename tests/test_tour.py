from pathlib import Path

import nbformat
from nbclient import NotebookClient

TOUR = Path(__file__).parents[1] / "examples" / "tour.ipynb"


def test_the_tour_runs_and_its_results_show_themselves(tmp_path):
    notebook = nbformat.read(TOUR, as_version=4)
    cells = [cell for cell in notebook.cells if cell.cell_type == "code"]
    assert not any(cell.outputs for cell in cells)
    NotebookClient(notebook, timeout=120, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [set(cell.outputs[-1].data) for cell in cells if "cg." in cell.source]
    assert all(forms & {"text/html", "image/svg+xml"} for forms in shown)
    assert "<math" in (tmp_path / "lesson.html").read_text(encoding="utf-8")
