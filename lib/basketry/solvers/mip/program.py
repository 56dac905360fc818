"""A 0/1 program, and its solution in a process of its own.

A solver may go for minutes without looking at the clock or at a signal. A process can be ended at any moment, so a
timeout and Ctrl-C are prompt, and its memory goes with it.
"""

import os
import subprocess
import sys
import threading
from collections.abc import Callable, Generator
from importlib import import_module
from multiprocessing.connection import Connection, Pipe
from typing import Literal, NamedTuple

import numpy as np

from basketry.core.model.errors import BasketryError, first_line

_PAUSE_SECONDS = 0.05


class Budget(NamedTuple):
    """The weights of those variables that are 1 add up to at most `most`."""

    variables: np.ndarray
    weights: np.ndarray
    most: int


class Program(NamedTuple):
    """Find the values of least cost below `limit`. Variables past the `costs` are helpers, and cost nothing.

    Clause `c` is `literals[offsets[c]:offsets[c + 1]]`, of which one must hold: `v + 1` says that variable `v` is 1,
    and its negation that it is 0. Helpers must be such that if fractions of them do, whole ones do too.
    """

    costs: np.ndarray
    variables: int
    offsets: np.ndarray
    literals: np.ndarray
    budgets: list[Budget]
    limit: int
    max_nodes: int | None = None


class Progress(NamedTuple):
    """No solution costs less than `bound`. If `optimal`, none below the limit is cheaper than the last one told."""

    bound: int = 0
    ones: np.ndarray | None = None
    """The variables with a cost that are 1 in a new solution."""
    optimal: bool = False


Tell = Callable[[Progress], None]
Solver = Literal["highs", "maxsat"]


def solve(program: Program, solver: Solver) -> Generator[Progress | None, None, None]:
    """What the solver finds, with None at each pause. Closing the iterator ends the solver."""
    ours, theirs = Pipe()
    with theirs:
        process = subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
            stdin=theirs.fileno(),
            stdout=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for this process to handle.
        )
    try:
        while not ours.poll(_PAUSE_SECONDS):
            yield None
        ours.recv()
        ours.send((program, solver))
        while True:
            if not ours.poll(_PAUSE_SECONDS):
                yield None
            elif isinstance(message := ours.recv(), Progress):
                yield message
            elif message is None:
                return
            else:
                raise BasketryError(f"the solver failed: {message}")
    except (EOFError, ConnectionError) as error:
        raise BasketryError(f"the solver's process ended with status {process.wait()}: memory may be short") from error
    finally:
        process.kill()
        process.wait()
        ours.close()


def serve() -> None:
    """The solver's process. It ends when its parent does."""
    parent = Connection(sys.stdin.fileno())

    def watch() -> None:
        parent.poll(None)
        os._exit(0)

    try:
        parent.send("ready")
        program, solver = parent.recv()
        threading.Thread(target=watch, daemon=True).start()
        import_module(f"{__package__}.{solver}").solve(program, parent.send)
        parent.send(None)
    except (EOFError, ConnectionError):
        pass
    except Exception as error:
        parent.send(first_line(error))
    os._exit(0)
