"""Input past a stated limit is refused quickly, under a cap on memory and processor time."""

import resource
import subprocess
import sys

import pytest

pytestmark = pytest.mark.slow

FEWER_ITEMS = "from basketry.core.model import dictionary; dictionary.MAX_ITEMS = 1000; "
CASES = {
    "basket length": ("", lambda: " ".join(map(str, range(3_000_000))), [], "limit of 1,000,000"),
    "line length": ("", lambda: "a" * (160 << 20), [], "longer than 128 MB"),
    "distinct items": (FEWER_ITEMS, lambda: "\n".join(map(str, range(5000))), [], "more than 1,000 distinct"),
    "expression depth": ("", lambda: "a b", ["--constraint", "not " * 900 + "has('a')"], "--constraint"),
    "answers": ("", lambda: " ".join(map(str, range(500))), ["--kind", "all"], "--max-rows"),
}


def capped():
    resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
    resource.setrlimit(resource.RLIMIT_CPU, (90, 90))  # Kernels may have to be compiled first.


@pytest.mark.parametrize("case", CASES)
def test_refusals(tmp_path, case):
    setting, content, options, cause = CASES[case]
    (tmp_path / "a.dat").write_text(content())
    script = setting + "import sys; from basketry.cli.main import main; main(sys.argv[1:])"
    command = [sys.executable, "-c", script, "itemsets", tmp_path / "a.dat", "--min-count", "1", "--threads", "2"]
    done = subprocess.run([*command, *options], capture_output=True, text=True, preexec_fn=capped, check=False)
    assert (done.returncode, done.stdout) == (2, ""), done.stderr[-500:]
    assert cause in done.stderr.splitlines()[-1]
