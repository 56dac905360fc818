import os
import pty
import subprocess
import sys

import pytest

import basketry

BASKETRY = [sys.executable, "-m", "basketry"]


@pytest.fixture
def shop(tmp_path):
    (tmp_path / "shop.dat").write_text("a b\na b c\nb c\na b\n")
    return tmp_path / "shop.dat"


def test_rows_are_piped_and_the_summary_is_apart(cli, shop):
    done = cli("pairs", shop, "--min-count", 2)
    assert (done.code, [(row["a"], row["b"], row["count"]) for row in done.rows]) == (0, [("a", "b", 3), ("b", "c", 2)])
    assert "4 baskets" in done.err
    assert "2 rows, complete" in done.err


def test_count_prints_the_number_alone(cli, shop):
    assert cli("itemsets", shop, "--min-count", 1, "--kind", "all", "--count").out == "7\n"


def test_a_limit_keeps_its_rows_and_exits_3(cli, shop):
    done = cli("pairs", shop, "--min-count", 1, "--limit", 2)
    assert (done.code, len(done.rows)) == (3, 2)
    assert "stopped by limit" in done.err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "one of --min-count and --min-support"),
        (["--min-count", 0], "at least 1"),
        (["--min-count", 10**30], "at most"),
        (["--min-count", "many"], "not a valid integer"),
        (["--min-support", 1.5], "at most 1"),
        (["--min-support", "nan"], "--min-support"),
        (["--min-count", 1, "--memory", "lots"], "such as 500MB"),
        (["--min-count", 1, "--mincount", 1], "No such option"),
        (["--min-count", 1, "--by", "store"], "needs a table with columns"),
    ],
)
def test_bad_usage_is_one_line_and_writes_nothing(cli, shop, tmp_path, arguments, cause):
    done = cli("pairs", shop, *arguments, "--out", tmp_path / "out")
    assert (done.code, done.out, done.err.count("\n")) == (2, "", 1)
    assert cause in done.err
    assert not (tmp_path / "out").exists()


def test_a_missing_path_is_named(cli):
    done = cli("pairs", "no/such/lake", "--min-count", 1)
    assert (done.code, done.err) == (2, "error: no/such/lake does not exist\n")


def test_python_keywords_are_checked_too():
    with pytest.raises(basketry.InputError, match="did you mean 'min_count'"):
        basketry.read([["a"]]).pairs(mincount=1)
    with pytest.raises(basketry.InputError, match="one of local, spark"):
        basketry.read([["a"]], engine="dask")


def imported(*arguments):
    script = (
        "import sys; from basketry.cli.main import execute; execute(sys.argv[1:]); print(*sys.modules, file=sys.stderr)"
    )
    done = subprocess.run(
        [sys.executable, "-c", script, *map(str, arguments)], capture_output=True, text=True, check=True
    )
    return set(done.stderr.splitlines()[-1].split())


def test_help_loads_no_heavy_library():
    heavy = {"numpy", "numba", "pyarrow", "duckdb", "deltalake", "pyspark", "pandas", "dimod", "pysat"}
    assert not heavy & (imported("--help") | imported("itemsets", "--help"))


def test_a_warm_command_loads_neither_the_compiler_nor_pandas(shop):
    _, warm = (imported("rules", shop, "--min-count", 1, "--min-confidence", 0.5) for _ in range(2))
    assert not {"numba.np.arraymath", "scipy.linalg", "pandas"} & warm


def test_a_local_run_needs_no_extra(shop):
    assert not {"pyspark", "py4j", "dwave.system", "plotly"} & imported("itemsets", shop, "--min-count", 1)


def test_a_missing_extra_or_java_names_its_cure(shop):
    script = "import sys; sys.modules['pyspark'] = None; from basketry.cli.main import main; main(sys.argv[1:])"
    arguments = ["pairs", shop, "--min-count", "1", "--engine", "spark"]
    done = subprocess.run([sys.executable, "-c", script, *arguments], capture_output=True, text=True, check=False)
    assert (done.returncode, "'.[spark]'" in done.stderr) == (2, True)
    done = subprocess.run(
        [*BASKETRY, *arguments], capture_output=True, text=True, env={"PATH": "/nowhere"}, check=False
    )
    assert (done.returncode, "needs Java 17" in done.stderr) == (2, True)


def test_a_terminal_gets_a_short_table(tmp_path):
    (tmp_path / "a.dat").write_text("\x1b[2J a b c d e f g\n")
    reader, writer = pty.openpty()
    subprocess.run([*BASKETRY, "pairs", tmp_path / "a.dat", "--min-count", "1"], stdout=writer, check=True)
    shown = os.read(reader, 1 << 16).decode().splitlines()
    assert shown[0].split() == ["a", "b", "count", "support", "lift"]
    assert shown[1].startswith(r"\x1b[2J")
    assert (len(shown), shown[-1][:12]) == (22, "… and 8 more")


def test_a_closed_pipe_is_no_error(tmp_path):
    (tmp_path / "a.dat").write_text(" ".join(map(str, range(900))))
    with subprocess.Popen(
        [*BASKETRY, "pairs", tmp_path / "a.dat", "--min-count", "1"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.readline()
        process.stdout.close()
        assert b"rror" not in process.stderr.read()


def test_a_program_ends_with_a_stream_unfinished():
    script = (
        "from basketry import read; next(s := read([range(25)], threads=2).itemsets(kind='all', min_count=1).batches())"
    )
    assert subprocess.run([sys.executable, "-c", script], timeout=120, check=False).returncode == 0


def test_the_summary_remarks_on_files_passed_over_and_baskets_in_several_groups(cli, tmp_path):
    (tmp_path / "a.csv").write_text("r,p,aisle\n1,tea,x\n1,jam,y\n2,tea,x\n")
    ask = "pairs", tmp_path, "--basket", "r", "--item", "p", "--min-count", 1
    plain = cli(*ask).err
    assert "2 baskets" in plain and "passed_over" not in plain and "split_baskets" not in plain
    (tmp_path / "README.md").write_text("Sales")
    remarked = cli(*ask, "--by", "aisle").err
    assert "passed_over: 1 (" in remarked and "split_baskets: 1 (" in remarked
