"""Several sections of one question."""

import pytest

import basketry
from tests.support.pipelines import rows_of, small_shop

DAY = "2026-01-01"
SECTIONS = {
    "itemsets": {"min_count": 2},
    "itemsets.core": {"min_count": 3},
    "itemsets.top": {"min_count": 2, "kind": "all"},
    "rules.sure-ones": {"min_count": 2, "min_confidence": 1.0},
}


def test_each_named_section_writes_the_table_that_its_question_would_alone(tmp_path):
    outcome = basketry.run(small_shop(tmp_path, sections=SECTIONS), date=DAY)
    tables = ["itemsets", "itemsets_core", "itemsets_top", "rules_sure-ones"]
    assert outcome["section"].to_pylist() == tables
    assert sorted(row["section"] for row in rows_of(tmp_path / "gold/runs")) == tables
    for table, (heading, keys) in zip(tables, SECTIONS.items(), strict=True):
        question = heading.partition(".")[0]
        basketry.run(small_shop(tmp_path, table, {question: keys}), date=DAY)
        assert rows_of(tmp_path / "gold" / table) == rows_of(tmp_path / table / question) != []


def test_a_named_section_brings_no_plain_one_and_can_be_read_by_another(tmp_path):
    sections = {"recommend.few": {"rules": str(tmp_path / "gold/rules_all")}, "rules.all": SECTIONS["rules.sure-ones"]}
    outcome = basketry.run(small_shop(tmp_path, sections=sections), date=DAY).to_pylist()
    assert [row["section"] for row in outcome] == ["rules_all", "recommend_few"]
    assert sorted(path.name for path in (tmp_path / "gold").iterdir()) == ["recommend_few", "rules_all", "runs"]


def test_an_empty_section_beside_a_named_one_counts_if_it_is_a_whole_question(tmp_path):
    sections = {"findings": {}, "findings.avoid": {"negative": True}, "pairs": {}, "pairs.all": {"min_count": 1}}
    outcome = basketry.run(small_shop(tmp_path, sections=sections), date=DAY)
    assert outcome["section"].to_pylist() == ["findings", "findings_avoid", "pairs_all"]


def test_a_table_of_costs_in_the_file_is_an_option_and_no_section(tmp_path):
    costs = dict(zip("abcde", (9, 1, 9, 9, 2), strict=True))
    conf = small_shop(tmp_path, sections={"transversals": {"cheapest": 1}, "transversals.costs": costs})
    basketry.run(conf, date=DAY)
    assert [row["items"] for row in rows_of(tmp_path / "gold/transversals")] == [["b", "e"]]


def test_the_report_draws_every_named_section(tmp_path):
    basketry.run(small_shop(tmp_path, sections=SECTIONS), date=DAY)
    basketry.report(tmp_path / "gold", tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    for title in ("Frequent itemsets", "Frequent itemsets: core", "Frequent itemsets: top", "Rules: sure-ones"):
        assert f"<h2>{title}</h2>" in page


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"itemsets.core": {"min_cuont": 2}}, "[itemsets.core]: unknown option 'min_cuont'"),
        ({"itemsets.core": {"min_count": 0}}, "[itemsets.core]: min_count must be at least 1"),
        ({'pairs."../x"': {"min_count": 2}}, "the name becomes part of a table's name"),
        ({'pairs.""': {"min_count": 2}}, "the name becomes part of a table's name"),
        ({"pairs.a": {"min_count": 2}, "pairs.A": {"min_count": 3}}, "cannot tell this name from [pairs.a]"),
        ({"pairs.a.b": {"min_count": 2}}, "[pairs.a]: unknown option 'b'"),
    ],
)
def test_a_bad_named_section_is_refused_by_its_name(cli, tmp_path, sections, cause):
    outcome = cli("run", small_shop(tmp_path, sections=sections), "--date", DAY)
    assert outcome.code == 2 and cause in outcome.err
    assert not (tmp_path / "gold").exists()
