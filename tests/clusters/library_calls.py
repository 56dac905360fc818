"""Commands that between them use each library. Run in an empty folder, it prints their rows."""

from pathlib import Path

from basketry.cli.main import execute

LONG = "--basket receipt --item product"
COMMANDS = [
    f"pairs shop/sales.csv {LONG} --where store='harbour' --min-count 20",
    "itemsets shop/sales --min-count 30 --attributes shop/products.csv --constraint sum(price)<=8",
    "itemsets square.dat --min-count 1 --break-symmetry",
    "transversals graph.dat --cheapest 1 --timeout 600",
    "transversals graph.dat --cheapest 1 --coverage 0.7",
    f"pairs ../sales.xlsx {LONG} --min-count 1",
]


def run(command):
    assert execute(command.split()) == 0, command


if __name__ == "__main__":
    run("demo shop --baskets 2000")
    Path("square.dat").write_text("1 2\n2 3\n3 4\n4 1\n")
    Path("graph.dat").write_text("".join(f"{a} {(a + step) % 31}\n" for a in range(31) for step in (1, 5, 11)))
    for number, command in enumerate(COMMANDS):
        run(f"{command} --out {number}.jsonl")
        lines = Path(f"{number}.jsonl").read_text().splitlines()
        assert lines, command
        print(command, *sorted(lines), sep="\n")
    run("report ../gold --out report.html")
    assert '<section data-section="pairs">' in Path("report.html").read_text()
