import re

import basketry
from tests.bench.harness import command, compare, data, lake, mean_ratio, measure, program, scratch, verdict
from tests.bench.pairs import sparse_product
from tests.support.baskets import known_answers, public_input
from tests.top.support import PLANTED, found, planted


def as_lines(name, baskets):
    """LCM reads only lines of integers, so both sides get the baskets in that form."""
    path = scratch(f"top_{name}.dat")
    if not path.exists():
        path.write_text("".join(" ".join(map(str, basket)) + "\n" for basket in baskets()))
    return path


def coded(name):
    source, options = public_input(data(), name)
    held = basketry.read(source, **options).lake
    rows = held.gather(held.items.frequent())
    return map(rows.row, range(rows.size))


def cases():
    for name, _, size, _ in known_answers(data(), "top"):
        stem = data(name).stem
        yield stem, data(name) if name.endswith(".dat") else as_lines(stem, lambda name=name: coded(name)), size
    yield "planted", as_lines("planted", lambda: planted(0)), len(PLANTED)


def best_count(path, size, **options):
    return found(basketry.read(path, **options).top(size=size))[0][1]


def lcm(path, size, timeout=120):
    timing = program("lcm53", "F", "-K", 1, "-l", size, "-u", size, path, 1, timeout=timeout)
    if timing and timing.finished:
        timing.answer = int(re.search(r"^\d+$", timing.answer, re.MULTILINE)[0])
    return timing


def bench_exact():
    ratios = [
        compare(
            f"{name}, size {size}",
            measure(lambda path=path, size=size: best_count(path, size), warm=True),
            {"LCM": lcm(path, size)},
            one_thread=measure(lambda path=path, size=size: best_count(path, size, threads=1)),
            whole=command("top", path, "--size", size),
        )
        for name, path, size in cases()
    ]
    mean_ratio("top", ratios, target=2)


def bench_planted_by_the_loop_alone():
    answers = (found(basketry.read(planted(seed)).top(size=20, no_proof=True, seed=seed)) for seed in range(20))
    verdict("seeds of 20 that find the planted set", sum(rows == [(PLANTED, 1000)] for rows in answers), at_least=19)


def bench_loop_on_the_lake():
    path = lake(5_000_000)
    scipy = measure(lambda: sparse_product(path))
    for size in (4, 10):
        ours = measure(lambda size=size: basketry.read(path).top(size=size, no_proof=True).count(), warm=size == 4)
        case = f"size {size}, read and loop {ours.seconds:.2f} s; scipy's pairs {scipy.seconds:.2f} s; ratio"
        verdict(case, scipy.seconds / ours.seconds, at_least=1)
