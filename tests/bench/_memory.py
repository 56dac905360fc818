import subprocess
import sys

# A child starts with its parent's peak, so a small process stands between the benchmark and the command.
_WATCHER = "import resource as r, subprocess as s, sys; s.run(sys.argv[1:], stdout=s.DEVNULL, check=True); "
_WATCHER += "print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)"


def peak_memory(*arguments):
    """The most memory that one of our commands holds, in GB."""
    call = [sys.executable, "-c", _WATCHER, sys.executable, "-m", "basketry", *map(str, arguments), "--quiet"]
    return int(subprocess.check_output(call)) / (2**30 if sys.platform == "darwin" else 2**20)
