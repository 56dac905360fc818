"""The examples in the README and the manual run as written, and print what the pages show."""

import re
from pathlib import Path

import pytest

from tests.manual.examples import examples_of, shows

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if examples_of(page.read_text())], ids=lambda page: page.stem)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "conf").symlink_to(ROOT / "conf")
    names = {}
    for example in examples_of(page.read_text()):
        code, output = example.run(names)
        assert code == example.exit_code, f"{example.code}\n{output}"
        for shown in example.shown:
            assert shows(shown, output), f"{example.code}\nThe page shows:\n{shown}\nThe output is:\n{output}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings], name


def test_a_shown_output_that_differs_is_noticed():
    page = "```bash\nseq 11 14\n```\n\n```text\n12\n```\nSo:\n```text\nx\n```\n```text output\n14\n```\n"
    (example,) = examples_of(page)
    code, output = example.run({})
    assert (code, example.shown) == (0, ["12\n", "14\n"])
    assert all(shows(right, output) for right in ("12\n13\n", "11\n…\n14\n", "1…\n14\n"))
    assert not any(shows(wrong, output) for wrong in ("12\n14\n", "13\n12\n", "1\n", "2\n", "14\n15\n"))
