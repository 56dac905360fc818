import warnings

import pytest

import basketry
from tests.support.pipelines import rows_of

BASKETS = [[1, 2, 3], [1, 3], [2], [4], [5, 1]]
CATALOGUE = "sku,aisle,department,price\n1,milk,fresh,1\n2,milk,fresh,2\n3,fruit,fresh,3\n4,soap,home,4\n"


@pytest.fixture
def catalogue(tmp_path):
    def write(more=""):
        (tmp_path / "catalogue.csv").write_text(CATALOGUE + more)
        return tmp_path / "catalogue.csv"

    return write


def counts(baskets):
    rows = baskets.itemsets(min_count=1, kind="all").to_arrow().to_pylist()
    return {" ".join(map(str, row["items"])): row["count"] for row in rows}


def test_one_level_and_the_items_that_it_lacks(catalogue):
    baskets = basketry.read([*BASKETS, [5], [6]], hierarchy=catalogue(), level="Aisle")
    with pytest.warns(UserWarning, match="no aisle for 2 of the 6 items, such as 5, 6"):
        assert counts(baskets) == {"milk": 4, "fruit": 2, "fruit milk": 2, "soap": 1}
    assert baskets.summary == {"baskets": 7, "items": 3, "empty": 2, "repeats": 0, "nulls": 0, "uncategorised": 2}


def test_categories_keep_their_type_and_spelling(catalogue):
    table = {"sku": [1, 2, 3, 4, 5], "aisle": [10, 10, 9, 8, 8]}
    assert basketry.read(BASKETS, hierarchy=table, level="aisle").lake.items.labels.to_pylist() == [8, 9, 10]
    path = catalogue()
    path.write_text("sku;aisle\n1;1.10\n2;1.1\n3;007\n4;1,5\n5;1,5\n")
    assert basketry.read(BASKETS, hierarchy=path, level="aisle").lake.items.labels.to_pylist() == [
        "007",
        "1,5",
        "1.1",
        "1.10",
    ]


def test_repeated_rows_and_blank_cells_agree(catalogue):
    table = catalogue("1,milk,fresh,9\n2,,fresh,9\n5,soap,,1\n7,milk,home,1\n")
    with warnings.catch_warnings(action="error"):
        found = counts(basketry.read(BASKETS, hierarchy=table, level="department,aisle"))
    assert (found["department=home"], found["aisle=milk department=home"]) == (2, 1)
    assert "aisle=milk department=fresh" not in found


@pytest.mark.parametrize(
    ("more", "level", "message"),
    [
        ("1,fruit,fresh,1\n", "aisle", "the item 1 has two parents, the aisle 'milk' and the aisle 'fruit'"),
        ("5,milk,home,1\n", ["department", "aisle"], "the aisle 'milk' has two parents, the department 'fresh' and"),
        ("", "isle", r"no column 'isle' \(did you mean 'aisle'\?\)"),
        ("", None, "needs level"),
    ],
)
def test_a_table_that_is_no_hierarchy(catalogue, more, level, message):
    with pytest.raises(basketry.InputError, match=message):
        counts(basketry.read(BASKETS, hierarchy=catalogue(more), level=level))


def test_each_code_has_the_cells_that_its_items_share(catalogue):
    lake = basketry.read(BASKETS[:4], hierarchy=catalogue(), level="aisle").lake
    assert lake.categories().to_pydict() == {
        "aisle": ["fruit", "milk", "soap"],
        "department": ["fresh", "fresh", "home"],
        "price": ["3", None, "4"],
    }


@pytest.mark.parametrize("level", [["aisle", "department"], ["department", "aisle"]])
def test_the_finer_level_is_known_though_one_aisle_of_each_department_sold(level):
    table = {"sku": ["milk", "pear"], "department": ["fresh", "fresh"], "aisle": ["dairy", "fruit"]}
    closed = basketry.read([["milk"]], hierarchy=table, level=level).itemsets(min_count=1)
    assert closed.to_arrow()["items"].to_pylist() == [["aisle=dairy"]]


def test_a_table_about_other_items(catalogue):
    with pytest.raises(basketry.InputError, match="matches no item"):
        counts(basketry.read([["tea"]], hierarchy=catalogue(), level="aisle"))


def test_names_follow_the_items(catalogue):
    rows = {"r": [1, 1], "sku": [1, 3], "name": ["Whole milk", "Pears"]}
    reading = {"basket": "r", "item": "sku", "hierarchy": catalogue()}

    def names(**options):
        found = basketry.read(rows, **reading, **options).pairs(min_count=1).to_arrow().to_pylist()
        return {row[side]: row.get(f"{side}_label") for row in found for side in "ab"}

    several = {"item=1": "Whole milk", "item=3": "Pears", "aisle=milk": "milk", "aisle=fruit": "fruit"}
    assert names(level=["item", "aisle"], label="name") == several
    assert names(level="aisle", label="name") == {"milk": None, "fruit": None}
    assert names(level="aisle", labels={"milk": "Dairy"}) == {"milk": "Dairy", "fruit": None}


def test_a_pipeline_runs_again_when_the_hierarchy_changes(cli, catalogue, tmp_path):
    (tmp_path / "sales.csv").write_text("r,sku,price,shop,till\n1,1,2.50,n,1\n1,3,0.10,n,1\n1,4,1,n,1\n")
    (tmp_path / "run.toml").write_text(
        f"[input]\npath = '{tmp_path}/sales.csv'\nbasket = 'r'\nitem = 'sku'\nvalue = 'price'\nby = ['shop', 'till']\n"
        f"hierarchy = '{catalogue()}'\nlevel = ['department']\n"
        f"[output]\npath = '{tmp_path}/out'\n[pairs]\nmin_count = 1\n"
    )

    def run():
        outcome = cli("run", tmp_path / "run.toml", "--date", "2026-01-01")
        assert outcome.code == 0, outcome.err
        rows = [tuple(map(row.get, ("shop", "till", "a", "b", "value"))) for row in rows_of(tmp_path / "out/pairs")]
        return "kept from an earlier run" in outcome.err, rows

    assert run() == (False, [("n", "1", "fresh", "home", 3.6)])
    assert run() == (True, [("n", "1", "fresh", "home", 3.6)])
    catalogue().write_text(CATALOGUE.replace("home", "garden"))
    assert run() == (False, [("n", "1", "fresh", "garden", 3.6)])
