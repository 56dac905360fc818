"""Text is read as it was meant, or refused with advice that is safe to follow."""

import csv
import io
import json
import random
import shlex
import warnings

import pytest

import basketry
from basketry.core.io.formats import csv_rows
from tests.support.inputs import bag, contents, refusal, saved

BY_ROW = {"basket": "r", "item": "p"}
PAIRS = [["fig", "nut"], ["fig", "nut", "oat milk"]]

READ = {
    "repeated header": ("a.csv", "r,p\n1,a\nr,p\n2,a\n\ufeffR,P\n", BY_ROW, "aa"),
    "repeated title": ("a.csv", "May\nr,p\n1,a\nMay\nr,p\n2,a\n", BY_ROW, "aa"),
    "repeated header, one column": ("a.csv", "n,x\n1,a\nn,x\n2,x\n", {"items": "x", "separator": " "}, "ax"),
    "repeated one-hot header": ("a.csv", "a,b\n1,0\na,b\n0,1\n", {"one_hot": True}, "ab"),
    "row of totals": ("a.csv", "id,a,b\n1,1,0\n2,1,1\nTotal,2,1\n", {"one_hot": True}, ["a", "ab"]),
    "row of totals, long": ("a.csv", "r,p,n\n1,a,2.5\nTOTAL,,2.5\n\n", BY_ROW, "a"),
    "an item called Total": ("a.csv", "p,r\na,1\nTotal,1\n", BY_ROW, [["Total", "a"]]),
    "index in the middle": ("a.csv", "a,id,b\n1,7,0\n0,8,1\n", {"one_hot": True}, "ab"),
    "two encodings of an accent": ("a.csv", "r,p\n1,\xe9\n2,e\u0301\n", BY_ROW, "éé"),
    "a space that does not break": ("a.csv", "r,p\n1,a b\n2,a\xa0b\n", BY_ROW, [["a b"], ["a b"]]),
    "a row like the header": ("a.csv", "0,1\n0,1\n1,1\n", {"one_hot": True}, ["1", "01"]),
    "values like the names": ("a.csv", "a,b\na,b\nb,a\n", {"categorical": True}, [["a=a", "b=b"], ["a=b", "b=a"]]),
    "one column of separated items": ("a.csv", "x\na|b\nb\n", {"items": "x", "separator": "|"}, ["ab", "b"]),
    "numbered items": ("a.dat", "v0 v1 v2\nv3\nv4\n", {}, [["v0", "v1", "v2"], ["v3"], ["v4"]]),
    "times of day": ("a.dat", "10:30:00\n11:00:05\n", {}, [["10:30:00"], ["11:00:05"]]),
    "numpy's rows": ("a.txt", "[1 2]\n[2 3]\n", {}, ["12", "23"]),
    "json with a second list": ("a.jsonl", '{"items": ["a"], "meta": {"tags": ["x"]}}\n' * 2, {}, "aa"),
    "json with an odd unused key": ("a.jsonl", '{"items": ["a"], "x": 1}\n{"items": ["b"], "x": {"y": 1}}', {}, "ab"),
    "inches": ("a.csv", 'r,p\n1,7" pan\n2,"8"" pan"\n', BY_ROW, [['7" pan'], ['8" pan']]),
    "two lines in a cell": ("a.csv", 'r,p,n\n1,a,"x\ny"\n2, "b,c",z\n', BY_ROW, [["a"], ["b,c"]]),
    "closing delimiter": (
        "a.csv",
        "hue,fit\nred,S,\nblue,M,\n",
        {"categorical": True},
        [["hue=red", "fit=S"], ["hue=blue", "fit=M"]],
    ),
    "closing delimiter in the header": ("a.csv", "r,p,\n1,a\n2,b\n", BY_ROW, "ab"),
    "item columns": ("a.csv", "n,A 1,A 2,A 3\n2,fig,nut,\n3,nut,oat milk,fig\n", {"items": "A 1..A 3"}, PAIRS),
    "short rows of item columns": ("a.csv", "x,y,z\nfig,nut\nnut,oat milk,fig\n", {"items": ["x", "y", "z"]}, PAIRS),
    "json array": ("a.json", json.dumps([{"id": 1, "items": basket} for basket in PAIRS], indent=1), {}, PAIRS),
    "json array on a line": ("a.json", json.dumps(PAIRS), {}, PAIRS),
    "json records in lists": (
        "a.jsonl",
        "".join(json.dumps({"lines": [{"n": 1, "sku": sku} for sku in basket]}) + "\n" for basket in PAIRS),
        {"items": "lines.sku"},
        PAIRS,
    ),
    "json integers past 64 bits": (
        "a.jsonl",
        f"[{2**70}, {2**70 + 1}]\n[1]\n",
        {},
        [[str(2**70), str(2**70 + 1)], "1"],
    ),
    "json mixed types": ("a.jsonl", '{"r": 1, "p": 7}\n{"R": 1, "p": "a"}\n', BY_ROW, ["7a"]),
    "json unused large integer": ("a.jsonl", f'{{"id": {2**70}, "items": [1]}}\n', {}, [[1]]),
    "pace": ("a.hgr", "c a comment\np hs 5 2\n1 5\nc another\n2 5\n", {}, ["15", "25"]),
    "spmf utility": ("a.txt", "4 5:7:3 4\n5:2:2\n", {}, ["45", "5"]),
    "a list on each line": ("a.txt", "".join(f"{basket}\n" for basket in PAIRS), {}, PAIRS),
    "named format": ("a.dat", "1 1 2\n1 1 4\n5 5 6\n", {"format": "dat", "separator": " "}, ["12", "14", "56"]),
}


@pytest.mark.parametrize("case", READ)
def test_what_has_one_meaning_is_read(tmp_path, case):
    name, content, options, baskets = READ[case]
    assert contents(basketry.read(saved(tmp_path, name, content), **options)) == bag(baskets)


ARFF = "% a shop\n@RELATION shop\n@attribute fig {t}\n@attribute nut {t}\n@data\nt,?\nt,t\n"
REFUSED = {
    "open quote": ("a.csv", 'r,p\n1,a\n1,"b\n2,c\n3,a\n', BY_ROW, "quote is not closed"),
    "two stray quotes": ("a.csv", 'r,p,n\n1,a,"x\n2,b,y\n3,c,"z\n', BY_ROW, "quote is not closed"),
    "header in another order": ("a.csv", "r,p\n1,a\np,r\nb,2\n", BY_ROW, "a second header"),
    "totals without a name": ("a.csv", "a,b\n1,0\n1,1\n0,1\n1,0\n3,2\n", {"one_hot": True}, "holds the totals"),
    "quotes that swallow rows": ("a.csv", 'r,p\n1,"a\n1,b\n2,5"\n', BY_ROW, "quote is not closed"),
    "pandas' header": ("a.csv", ",0,1\n0,fig,nut\n1,fig,\n", {"lines": True}, "--items 0,1;"),
    "items without a header": ("a.csv", "x,,\nfig,nut,\nfig,nut,yam\n", {"items": "x"}, "--lines --skip-rows 1"),
    "one json object": ("a.json", '{"data": [{"id": 1, "items": ["a"]}]}', {}, "a single JSON object"),
    "a field in other letters": ("a.jsonl", '{"l": [{"a": 1}]}\n{"l": [{"A": 2}]}', {"items": "l.a"}, "other letters"),
    "no header": ("a.csv", "red,S\nred,M\nblue,S\n", {"categorical": True}, "looks like a row"),
    "padded header": ("a.csv", "Products,,\nfig,nut,\nfig,nut,yam\n", {"lines": True}, "--skip-rows 1,"),
    "title directly above": ("a.csv", "Sales in May\nfig,nut\nfig\n", {"lines": True}, "--skip-rows 1,"),
    "title above words": ("a.txt", "Weekly fig report\nfig nut\nfig\n", {}, "--skip-rows 1,"),
    "title above few numbers": ("a.dat", "Week 2\n1 2\n2 3\n", {}, "--skip-rows 1,"),
    "long table as lines": ("a.csv", "order,item\n1,fig\n1,nut\n", {"lines": True}, "--basket and --item"),
    "skipped header": ("a.csv", "TID,Item1,Item2\n1,a,b\n", {"lines": True, "skip_rows": 1}, "--items Item1,Item2"),
    "arff": ("a.arff", ARFF, {}, "ARFF"),
    "arff with a separator": ("a.txt", ARFF, {"separator": ","}, "ARFF"),
    "arff as a table": ("a.arff", ARFF, {"one_hot": True}, "ARFF"),
    "quest": ("a.txt", "1 1 70\n1 1 80\n2 2 70\n", {}, "Quest"),
    "quest with a separator": ("a.txt", "1 1 70\n1 1 80\n2 2 70\n", {"separator": " "}, "Quest"),
    "sequences": ("a.txt", "1 2 -1 3 -1 -2\n" * 3, {}, "sequences"),
    "libsvm": ("a.txt", "1 3:1 7:0.5\n" * 3, {}, "LIBSVM"),
    "hmetis": ("a.hgr", "2 3\n1 2\n2 3\n", {}, "hMETIS"),
    "json number": ("a.json", "7\n", {}, "must be an object or a list"),
}


@pytest.mark.parametrize("case", REFUSED)
def test_what_would_be_misread_is_refused(tmp_path, case):
    name, content, options, cause = REFUSED[case]
    assert cause in refusal(saved(tmp_path, name, content), **options)


@pytest.mark.parametrize("options", [[], ["--lines"]])
@pytest.mark.parametrize("first", ["Item(s)", "TID"])
def test_the_advice_on_item_columns_reads_the_items_alone(cli, tmp_path, options, first):
    path = saved(tmp_path, "a.csv", f"{first},Item 1,Item 2,Item 3\n2,fig,nut,\n3,nut,yam,fig\n")
    refused = cli("counts", path, *options)
    advised = shlex.split(refused.err[refused.err.index("--items") :])[:2]
    assert {row["a"] for row in cli("counts", path, *advised).rows} == {None, "fig", "nut", "yam"}


def test_a_first_line_of_rare_words_is_not_read_without_a_word(tmp_path):
    path = saved(tmp_path, "a.csv", "Corner shop\n" + "fig,nut\n" * 5)
    with pytest.warns(basketry.InputWarning, match="'Corner shop'.*skip_rows=1"):
        assert basketry.read(path, lines=True).summary["baskets"] == 6
    with warnings.catch_warnings(action="error"):
        assert basketry.read(path, lines=True, skip_rows=1).summary["baskets"] == 5


def test_each_file_of_lines_has_its_own_separator_and_heading(tmp_path):
    saved(tmp_path, "0.csv", "fig,nut\n" * 9)
    saved(tmp_path, "1.csv", "fig;nut\n")
    assert contents(basketry.read(tmp_path, lines=True)) == {("fig", "nut"): 10}
    saved(tmp_path, "2.csv", "items\nfig,nut\n")
    assert "2.csv begins with 'items'" in refusal(tmp_path, lines=True)


def test_baskets_read_the_same_in_any_dialect(tmp_path, monkeypatch):
    words = ["fig", "oat milk", "a,b", "a;b", '7" pan', "two\nlines", "007", "é", "p"]
    for seed in range(150):
        rng = random.Random(seed)
        monkeypatch.setattr(csv_rows, "_CHUNK", rng.choice([7, 40, 1 << 20]))
        baskets = [rng.sample(words, rng.randint(1, 4)) for _ in range(rng.randint(2, 9))]
        order, text = rng.sample(range(3), 3), io.StringIO()
        writer = csv.writer(
            text,
            delimiter=rng.choice(",;\t|"),
            lineterminator=rng.choice(["\n", "\r\n"]),
            quoting=rng.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
        )
        header, end = rng.choice([("r", "p", "note"), ("R", " P", "Note")]), [""] * rng.randrange(2)
        writer.writerows([["Sales of May"], []] * rng.randrange(2))
        writer.writerow([header[at] for at in order])
        for number, basket in enumerate(baskets):
            writer.writerows([*((number, item, rng.choice(words))[at] for at in order), *end] for item in basket)
            writer.writerows(rng.choice([[], [], [[]], [[header[at] for at in order]]]))
        path = saved(tmp_path, "a.csv", rng.choice(["", "\ufeff"]) + text.getvalue())
        assert contents(basketry.read(path, **BY_ROW)) == bag(baskets), seed
