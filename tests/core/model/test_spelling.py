import random
import re
import warnings

import pyarrow as pa
import pytest

import basketry
from basketry.core.model.spelling import TOML, as_keys, respelt
from basketry.questions import QUESTIONS

FLAGS = sorted({field.flag for question in QUESTIONS.values() for field in question.fields().values()})


@pytest.mark.parametrize(
    ("written", "python"),
    [
        ("give one of --min-count and --min-support", "give one of min_count and min_support"),
        ("Try --lines", "Try lines=True"),
        ("Try --basket receipt --item sku", "Try basket='receipt', item='sku'"),
        ("Try --items 'the cart' --separator ,", "Try items='the cart', separator=','"),
        ("Try --items 'it'\"'\"'s'", 'Try items="it\'s"'),
        ("Try --items p1..p9 (or --items a,b)", "Try items='p1..p9' (or items='a,b')"),
        ("use --basket and --item", "use basket and item"),
        ("or --basket COLUMN --item COLUMN", "or basket=COLUMN, item=COLUMN"),
        ("--weight differs within the basket", "weight differs within the basket"),
        ("add --skip-rows 2, or --skip-rows 0 if it's one", "add skip_rows=2, or skip_rows=0 if it's one"),
        ("it would pass --max-rows 1,000: raise it", "it would pass max_rows=1_000: raise it"),
        ("which --solver search does not use", "which solver='search' does not use"),
        ("basketry's -k isn't for --by", "basketry's k isn't for `by`"),
        ('add --where "r IS NOT NULL"', 'add where="r IS NOT NULL"'),
        ("run `basketry pairs --min-count 2` with --conf", "run `basketry pairs --min-count 2` with --conf"),
        ("a/--top, --top.csv, my--top and --top-hat", "a/--top, --top.csv, my--top and --top-hat"),
    ],
)
def test_advice_can_be_typed(written, python):
    assert respelt(written) == python


def test_quoted_and_given_text_is_never_respelt():
    rng = random.Random(0)
    for _ in range(200):
        own = "".join(rng.choices([*FLAGS, " ", " ", " ", "'", '"', "\\", "x", ", "], k=8))
        assert respelt(f"the item {own!r} needs --max-size") == f"the item {own!r} needs max_size"
        path = f"my {rng.choice(FLAGS)} file"
        assert respelt(f"{path} exists: add --overwrite", given=[path]) == f"{path} exists: add overwrite=True"


@pytest.mark.parametrize("use", [basketry.Result.count, basketry.Result.head, lambda r: list(r.batches()), pa.table])
def test_an_error_raised_late_names_keywords(use):
    result = basketry.read({"store": ["--by"], "items": [[]]}, by="store").transversals()
    with pytest.raises(ValueError, match=r"store '--by'.*give skip_empty=True"):
        use(result)


def test_paths_and_sql_stay_as_they_were_given(tmp_path):
    taken = tmp_path / "my --top sets.csv"
    taken.write_text("mine")
    with pytest.raises(basketry.InputError, match=re.escape(str(taken))):
        basketry.read([["a", "b"]]).pairs(min_count=1).write(taken)
    with pytest.raises(basketry.InputError, match="--min-count"):
        basketry.read({"items": [["a"]]}, where='"--min-count" > 1').pairs(min_count=1)


def test_the_command_still_shows_flags(cli, tmp_path):
    (tmp_path / "a.jsonl").write_text('{"items": ["a"]}\n{"items": []}\n')
    assert "give --skip-empty" in cli("transversals", tmp_path / "a.jsonl").err


def test_a_pipeline_names_its_section_and_keys():
    assert respelt("Try --lines, or --items cart", TOML) == "Try lines = true, or items = 'cart'"
    names = {"by": "[input] by", "date": "--date"}
    with pytest.raises(basketry.InputError) as refusal, as_keys("outer"), as_keys("a.toml, [pairs]", names=names):
        raise basketry.InputError("--min-count does not go with --by or --date")
    assert refusal.value.flagged == "a.toml, [pairs]: min_count does not go with [input] by or --date"


def test_a_warning_names_keywords_in_python_and_is_a_note_of_the_command(cli, monkeypatch, tmp_path):
    def warn(*_):
        warnings.warn("to pass over it, add --skip-rows 1", basketry.InputWarning, stacklevel=2)

    (tmp_path / "a.dat").write_text("1 2\n")
    monkeypatch.setattr(QUESTIONS["pairs"], "prepare", warn)
    with pytest.warns(basketry.InputWarning, match="add skip_rows=1"):
        basketry.read(tmp_path / "a.dat").pairs(min_count=1)
    noted = cli("pairs", tmp_path / "a.dat", "--min-count", 1, "--quiet")
    assert set(noted.err.splitlines()) == {"note: to pass over it, add --skip-rows 1"}
