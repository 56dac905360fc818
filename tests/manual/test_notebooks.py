"""The notebooks run from top to bottom, and show what they say."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
CHECKS = {
    "shop": "assert 'tomatoes' in trolleys.recommend(rules=shop / 'rules.parquet').to_arrow()['item'].to_pylist()",
    "money": """
assert bundles.to_arrow()['items_labels'][0].as_py() == ['parmesan', 'tomatoes', 'basil', 'pasta']
assert ['coffee', 'drinks'] in across_aisles.to_arrow()['items'].to_pylist()
assert [(row['items_labels'], row['change']) for row in changes.to_arrow().to_pylist()] == [
    (['oranges', 'sugar', 'red wine'], 'less attached'),
    (['pears'], 'sold more'),
    (['limes', 'sparkling water'], 'more attached'),
]""",
    "transversals": "assert distances['uniform']['item'] < 0.06 < distances['local-search']['item']",
    "constraints": "assert len(answers['search']) and proved.to_arrow()['items'].to_pylist() == [list('def')]",
}


def test_every_notebook_is_run_and_is_stored_without_outputs():
    assert {path.stem for path in NOTEBOOKS.glob("*.ipynb")} == CHECKS.keys()
    cells = [cell for path in NOTEBOOKS.glob("*.ipynb") for cell in nbformat.read(path, 4).cells]
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)


@pytest.mark.slow
@pytest.mark.parametrize("name", CHECKS)
def test_notebook(name, tmp_path):
    notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4)
    notebook.cells.append(nbformat.v4.new_code_cell(CHECKS[name]))
    NotebookClient(notebook, timeout=600, resources={"metadata": {"path": tmp_path}}).execute()
    shown = [output.get("data", {}) for cell in notebook.cells for output in cell.get("outputs", [])]
    results = [data for data in shown if data.get("text/plain", "").startswith("<basketry")]
    assert results
    assert all("<td" in data["text/html"] for data in results)
    assert not list(tmp_path.iterdir())
