import gzip
import lzma
import random
import re

import pytest
from pysat.formula import CNF

import basketry
from basketry.cnf import compress
from basketry.solvers.sat.dimacs import parse_cnf
from tests.oracles.cnf import dimacs, models, pigeons, random_formula, unsharded
from tests.support.baskets import random_baskets


@pytest.fixture
def squeeze(tmp_path):
    def run(clauses, variables=None):
        (tmp_path / "in.cnf").write_text(dimacs(clauses, variables))
        done = basketry.compress_cnf(tmp_path / "in.cnf", tmp_path / "out.cnf", overwrite=True)
        text = (tmp_path / "out.cnf").read_text()
        out = CNF(from_string=text).clauses
        assert f"p cnf {done.after.variables} {len(out)}\n" in text
        assert done.after[2:] == (sum(map(len, out)), len(text))
        assert done.after.literals <= sum(map(len, clauses)) and len(text) <= len(dimacs(clauses, variables))
        return out, done

    return run


def test_the_models_stay_the_same(squeeze):
    shrunk = 0
    for seed in range(40):
        rng = random.Random(seed)
        cores = random_formula(3, 10, rng.randint(2, 5), seed)
        clauses = [rng.choice(cores) + rest for rest in random_formula(rng.randint(0, 30), 10, 2, seed + 1)]
        block = rng.sample(range(1, 11), 9)
        clauses += [[-a, b] for a in block[:4] for b in block[4:] if seed % 2 and rng.random() < 0.9]
        clauses += random_formula(seed % 3, 10, 1, seed) + [[]] * (seed == 7)
        out, done = squeeze(clauses, 10)
        assert models(out, 10) == models(clauses, 10), seed
        shrunk += done.saving > 0
    assert shrunk > 30


def test_a_shared_set_saves_what_the_formula_says(squeeze):
    out, done = squeeze([[1, 2, 3, 4, rest] for rest in range(5, 10)])
    assert done.before.literals - done.after.literals == 4 * 5 - 4 - 5 - 1
    assert sorted(map(sorted, out)) == [[-10, 1, 2, 3, 4], *([rest, 10] for rest in range(5, 10))]


def test_pairwise_exclusions_shrink(squeeze):
    assert squeeze(pigeons(20))[1].saving > 0.5
    clauses = [[-a, -b] for a in range(1, 41) for b in range(1, a)]
    assert models(squeeze(clauses)[0], 40) == models(clauses, 40)


def test_the_unsharded_encoding_keeps_its_models(squeeze):
    baskets = random_baskets(2, most_items=12, most_baskets=80)
    clauses, variables = unsharded(baskets), len(baskets) + len(set().union(*baskets))
    out, done = squeeze(clauses)
    assert done.saving > 0 and models(out, variables) == models(clauses, variables)


def test_long_overlapping_clauses_do_not_explode(squeeze):
    rng = random.Random(0)
    clauses = [[v for v in range(1, 61) if rng.random() < 0.9] for _ in range(200)]
    out, done = squeeze(clauses)
    meanings = {-min(clause): [v for v in clause if v > 0] for clause in out if min(clause) < 0}

    def expanded(clause):
        return sorted(w for v in clause for w in (expanded(meanings[v]) if v > 60 else [v]))

    assert done.saving > 0.5 and sorted(expanded(clause) for clause in out if min(clause) > 0) == sorted(clauses)


def test_what_cannot_shrink_is_copied(squeeze):
    for clauses in ([], [[]], [[1, -2], [2, 3, 4]]):
        out, done = squeeze(clauses)
        assert (out, done.after) == (clauses, done.before)


def test_the_command_keeps_comments_and_guards_files(cli, tmp_path):
    source, target, notes = tmp_path / "in.cnf.xz", tmp_path / "out.cnf.gz", tmp_path / "notes"
    source.write_bytes(lzma.compress(f"c p show 1 2 0\n{dimacs(pigeons(12))}c end".encode()))
    notes.write_text("mine")
    done = cli("compress-cnf", source, "--out", target)
    assert done.code == 0 and "fewer literals" in done.err
    assert gzip.decompress(target.read_bytes()).startswith(b"c p show 1 2 0\nc end\np cnf")
    assert cli("compress-cnf", source, "--out", target).code == 2
    codes = [cli("compress-cnf", source, "--out", out, "--overwrite").code for out in (target, source, notes, tmp_path)]
    assert codes == [0, 2, 2, 2] and notes.read_text() == "mine"
    source.write_bytes(source.read_bytes()[:50])
    for damaged in (source, tmp_path / "absent.cnf", notes):
        assert cli("compress-cnf", damaged, "--out", tmp_path / "new.cnf").code == 2
    assert not (tmp_path / "new.cnf").exists()


def test_text_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(compress, "MAX_BYTES", 1000)
    (tmp_path / "in.cnf.gz").write_bytes(gzip.compress(b"p cnf 1 0\n" + b" " * 10**6))
    with pytest.raises(basketry.InputError, match="more than 1,000 bytes"):
        basketry.compress_cnf(tmp_path / "in.cnf.gz", tmp_path / "out.cnf")


def test_the_forms_that_files_take():
    text = b"\xef\xbb\xbfc one\r\n\r\n p  cnf 3 3 \r\n1 -2\r\nc two\r\n\t3 0 0 -1 0\r\n%\r\n0\r\n"
    cnf = parse_cnf(text, "in")
    assert (cnf.variables, cnf.clauses.tolist(), cnf.comments) == (3, [1, -2, 3, 0, 0, -1, 0], b"c one\nc two\n")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "line 1: expected the header"),
        ("c hello\n1 2 0\n", "line 2: expected the header"),
        ("p cnf 2\n", "line 1: expected the header"),
        ("p cnf 9999999999 0\n", "line 1: the limit is"),
        ("p cnf 2 2\n1 2 0\n1 2x 0\n", "line 3: '2x' is not a literal"),
        ("p cnf 2 1\n1 -0\n", "line 2: '-0' is not a literal"),
        ("p cnf 2 1\n\n-" + "9" * 40 + " 0\n", "line 3: the literal '-999"),
        ("p cnf 2 1\n1 0\n2 0\n", "line 3: there are more clauses"),
        ("c\np cnf 2 999999999999\n1 0\n", "line 2: the header promises 999,999,999,999 clauses, but the file has 1"),
        ("p cnf 2 2\n1 0\n2\n\n", "line 3: the last clause does not end with 0"),
    ],
)
def test_faults_have_line_numbers(text, message):
    with pytest.raises(basketry.InputError, match=re.escape(f"in, {message}")):
        parse_cnf(text.encode(), "in")


def test_fuzzed_text_is_read_rightly_or_refused():
    rng, accepted = random.Random(0), 0
    for seed in range(5000):
        text = bytearray(f"c note\n{dimacs(random_formula(4, 12, 3, seed), 12)}".encode())
        for _ in range(rng.randint(1, 3)):
            place = rng.randrange(len(text))
            text[place : place + rng.randint(0, 2)] = rng.choices(b"0129- \t\r\n\n\x0bcp%+\0\xff", k=rng.randint(0, 2))
        try:
            cnf = parse_cnf(bytes(text), "in")
        except basketry.InputError as error:
            assert 1 <= int(re.fullmatch(r"in, line (\d+): .*", str(error))[1]) <= text.count(b"\n") + 1
            continue
        lines = re.split(rb"\n\s*%", text)[0].split(b"\n")
        words = [word for line in lines if not line.strip().startswith(b"c") for word in line.split()]
        assert [cnf.variables, *cnf.clauses] == [int(words[2]), *map(int, words[4:])], text
        accepted += 1
    assert accepted > 300


@pytest.mark.parametrize("name", ["out.parquet", "out.cnf.zst", "out.csv.gz", "out.zip", "-"])
def test_a_name_that_promises_another_format_is_refused(cli, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.cnf").write_text(dimacs(pigeons(3)))
    assert cli("compress-cnf", "in.cnf", "--out", name).code == 2
    assert [path.name for path in tmp_path.iterdir()] == ["in.cnf"]
