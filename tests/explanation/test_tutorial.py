from pathlib import Path

import pytest

nbclient = pytest.importorskip("nbclient", reason="nbclient is not installed")
nbformat = pytest.importorskip("nbformat", reason="nbformat is not installed")
pytest.importorskip("ipykernel", reason="ipykernel is not installed")

TUTORIAL = Path(__file__).parents[2] / "examples" / "tutorial.ipynb"


def test_the_tutorial_runs_and_its_results_display_as_html(tmp_path):
    notebook = nbformat.read(TUTORIAL, as_version=4)
    nbclient.NotebookClient(notebook, timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = "".join(output.get("data", {}).get("text/html", "") for output in outputs)
    for word in ("Instance", "Run", "holds", "fails", "inconsistent"):
        assert f">{word}</strong>" in shown
    assert "<math>" in shown
    assert "1.928120102" in shown
    story = ["at_most_one, on every path", "The arithmetic.", "by_disagreement, for every n", "To prove:"]
    assert sorted(story, key=shown.index) == story
