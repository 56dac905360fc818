"""After any failure the tables are the old ones or the new, and a rerun gives the right rows."""

import os
import resource
import signal
import subprocess
import sys
import time
from functools import partial

import pytest

from tests.support.pipelines import rows_of, small_shop, tables_of, write_day

pytestmark = pytest.mark.slow

BASKETRY = [sys.executable, "-m", "basketry"]
DAY = ["--date", "2026-01-01"]
TWO = {"pairs": {"min_count": 2}, "itemsets": {"min_count": 2}}
KILLED_AT_COMMIT = """
import os, signal, sys
from basketry.cli.main import main
from basketry.core.io.sinks import local_delta

write, left = local_delta.write_delta, int(sys.argv[1])

def write_then_die(*arguments):
    global left
    write(*arguments)
    left -= 1
    if not left:
        os.kill(os.getpid(), signal.SIGKILL)

local_delta.write_delta = write_then_die
main(sys.argv[2:])
"""


def wait_for(condition, process):
    deadline = time.time() + 120
    while not condition():
        assert process.poll() is None
        assert time.time() < deadline
        time.sleep(0.005)


def endless_listing(tmp_path, out):
    (tmp_path / "wide.dat").write_text(" ".join(map(str, range(25))))
    return [
        *BASKETRY,
        "itemsets",
        tmp_path / "wide.dat",
        "--kind",
        "all",
        "--min-count",
        "1",
        "--out",
        out,
        "--overwrite",
    ]


def small_result(cli, tmp_path, out):
    (tmp_path / "small.dat").write_text("a b\n")
    return cli("itemsets", tmp_path / "small.dat", "--min-count", 1, "--out", out, "--overwrite").code


def test_a_crash_between_tables_leaves_runs_true_and_the_rerun_skips(cli, tmp_path):
    conf = small_shop(tmp_path, sections=TWO)
    cli("run", conf, *DAY)
    old = tables_of(tmp_path / "gold", [*TWO, "runs"])
    write_day(tmp_path / "lake", 1, "xy*2 yz*3")
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_COMMIT, "1", "run", conf, *DAY], check=False)
    assert killed.returncode == -signal.SIGKILL
    assert rows_of(tmp_path / "gold/runs") == old["runs"]
    for run in old["runs"]:
        assert rows_of(tmp_path / "gold" / run["section"], run["table_version"]) == old[run["section"]]
    assert cli("run", conf, *DAY).code == cli("run", small_shop(tmp_path, "fresh", TWO), *DAY).code == 0
    assert tables_of(tmp_path / "gold", TWO) == tables_of(tmp_path / "fresh", TWO)
    assert {run["section"]: run["reused"] for run in rows_of(tmp_path / "gold/runs")} == {
        "pairs": True,
        "itemsets": False,
    }


@pytest.mark.parametrize("first_write", [False, True])
def test_a_kill_while_a_table_is_written(cli, tmp_path, first_write):
    out = tmp_path / "table"
    old = None if first_write else (small_result(cli, tmp_path, out), rows_of(out))[1]
    before = set(out.glob("part-*"))
    with subprocess.Popen(endless_listing(tmp_path, out)) as process:
        wait_for(lambda: set(out.glob("part-*")) - before, process)
        process.kill()
    assert not list(out.glob("_delta_log/*.json")) if first_write else rows_of(out) == old
    assert small_result(cli, tmp_path, out) == 0
    assert [row["items"] for row in rows_of(out)] == [["a", "b"]]


@pytest.mark.parametrize("name", ["a.parquet", "table"])
def test_an_interrupt_leaves_the_old_result_and_no_draft(cli, tmp_path, name):
    out = tmp_path / "out" / name
    small_result(cli, tmp_path, out)
    before = {path: path.read_bytes() for path in out.parent.rglob("*") if path.is_file()}
    with subprocess.Popen(endless_listing(tmp_path, out), stderr=subprocess.PIPE) as process:
        wait_for(lambda: any(path.is_file() and path not in before for path in out.parent.rglob("*")), process)
        process.send_signal(signal.SIGINT)
        assert (process.wait(30), b"Traceback" in process.stderr.read()) == (130, False)
    assert {path: path.read_bytes() for path in before} == before
    assert set(out.glob("_delta_log/*.json")) <= set(before)
    assert [path.name for path in out.parent.iterdir()] == [name]


@pytest.mark.parametrize("name", ["a.parquet", "table"])
def test_a_disk_that_takes_no_more(cli, tmp_path, name):
    out = tmp_path / "out" / name
    small_result(cli, tmp_path, out)
    before = {path: path.read_bytes() for path in out.parent.rglob("*") if path.is_file()}
    full = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))
    done = subprocess.run(endless_listing(tmp_path, out), capture_output=True, text=True, preexec_fn=full, check=False)
    assert (done.returncode, "cannot write" in done.stderr, "Traceback" in done.stderr) == (1, True, False)
    assert {path: path.read_bytes() for path in out.parent.rglob("*") if path.is_file()} == before


def test_a_damaged_file_in_the_lake_changes_nothing(cli, engine, tmp_path):
    conf = small_shop(tmp_path, sections=TWO)
    cli("run", conf, *DAY)
    old, whole = tables_of(tmp_path / "gold", [*TWO, "runs"]), tmp_path / "lake/day=2026-01-01/part.parquet"
    whole.with_name("torn.parquet").write_bytes(whole.read_bytes()[:-20])
    done = cli("run", conf, *DAY, "--engine", engine)
    assert (done.code, "torn.parquet" in done.err) == (2, True), done.err
    assert tables_of(tmp_path / "gold", old) == old


@pytest.mark.parametrize("tables_exist", [False, True])
def test_two_writers_at_once(cli, tmp_path, tables_exist):
    conf = small_shop(tmp_path, sections=TWO)
    cli("run", small_shop(tmp_path, "alone", TWO), *DAY)
    for day in ["2026-01-02"] * tables_exist:
        cli("run", conf, "--date", day)
        cli("run", tmp_path / "alone.toml", "--date", day)
    # Each writer waits for the other once its table is open, so that their commits do collide.
    script = f"""
import os, sys, time
from basketry.cli.main import main
from basketry.core.io.sinks import local_delta

write, made = local_delta.write_delta, []

def meet(batches):
    folder = os.path.join({str(tmp_path)!r}, f"meeting-{{len(made)}}")
    made.append(folder)
    os.makedirs(os.path.join(folder, str(os.getpid())))
    deadline = time.time() + (20 if len(made) == 1 else 1)
    while len(os.listdir(folder)) < 2 and time.time() < deadline:
        time.sleep(0.01)
    yield from batches

local_delta.write_delta = lambda batches, commit: write(meet(batches), commit)
main(sys.argv[1:])
"""
    writers = [subprocess.Popen([sys.executable, "-c", script, "run", conf, *DAY]) for _ in range(2)]
    assert sorted(writer.wait() for writer in writers) in ([0, 0], [0, 1])
    assert len(os.listdir(tmp_path / "meeting-0")) == 2  # noqa: PTH208
    assert tables_of(tmp_path / "gold", TWO) == tables_of(tmp_path / "alone", TWO)
    assert len(rows_of(tmp_path / "gold/runs")) == len(rows_of(tmp_path / "alone/runs"))
