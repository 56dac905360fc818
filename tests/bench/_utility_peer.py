"""Run a high-utility miner: MINER INPUT MIN_VALUE OUT. The files are in SPMF's formats.

It prints the seconds of each run, and runs again for each word that it is sent.
"""

import os
import sys
import time
from pathlib import Path

sys.path.pop(0)  # The benchmarks' names must not hide the peers' own imports.
name, path, threshold, out = sys.argv[1:]
least = int(threshold)
SPMF = {
    "EFIM": ("efim.AlgoEFIM", least, path, out, True, 2**31 - 1, True),
    "d2HUP": ("d2hup.AlgoD2HUP", path, out, least),
    "HMiner": ("hminer.AlgoHMiner", path, out, least, True, True),
    "FHM": ("hui_miner.AlgoFHM", path, out, least),
    "ULB-Miner": ("ulbminer.AlgoULBMiner", path, out, least),
}


def spmf():
    from py4j.java_gateway import JavaGateway

    jvm = JavaGateway.launch_gateway(classpath=os.environ["BASKETRY_SPMF_JAR"], die_on_exit=True).jvm
    algorithm, *arguments = SPMF[name]
    return lambda: getattr(jvm.ca.pfv.spmf.algorithms.frequentpatterns, algorithm)().runAlgorithm(*arguments) and None


def rusket():
    """It is given Python lists, which are made before the clock starts."""
    from rusket import HUPM

    lines = [line.split(":") for line in Path(path).read_text().splitlines()]
    items, values = ([list(map(kind, line[part].split())) for line in lines] for kind, part in ((int, 0), (float, 2)))
    return lambda: zip(*HUPM(items, values, least).mine()[["itemset", "utility"]].to_numpy().T, strict=True)


def pami():
    from PAMI.highUtilityPattern.basic.EFIM import EFIM

    def mine():
        miner = EFIM(path, least, " ")
        miner.mine()
        return ((items.split(), value) for items, value in miner.getPatterns().items())

    return mine


mine = {"rusket": rusket, "PAMI": pami}.get(name, spmf)()
while True:
    began = time.perf_counter()
    sets = mine()
    seconds = time.perf_counter() - began
    if sets is not None:
        Path(out).write_text("".join(f"{' '.join(map(str, items))} #UTIL: {value}\n" for items, value in sets))
    print(f"\nseconds {seconds}", flush=True)
    if not input():
        break
