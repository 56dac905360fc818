"""Signals that arrive while the main thread waits for Spark.

PySpark waits for a job's end even while an exception passes, so the job must be cancelled before that is raised.
"""

import logging
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGALRM)
"""Ctrl-C, a scheduler's kill, and Airflow's timeout."""
_PATIENCE = 10

# py4j logs a traceback for every interrupt, though it passes the interrupt on.
logging.getLogger().addFilter(lambda record: record.msg != "KeyboardInterrupt while sending command.")


@contextmanager
def cancelling(cancel: Callable[[], Any]) -> Iterator[None]:
    """If a signal's handler raises, call `cancel`. That exception then takes the place of the job's failure."""
    raised: list[BaseException] = []

    def try_cancel() -> None:
        with suppress(Exception):
            cancel()

    def handle(usual: Callable[..., Any], *arguments: Any) -> None:
        of_pyspark = str(getattr(usual, "__module__", "")).startswith("pyspark")  # It cancels everybody's jobs.
        try:
            (signal.default_int_handler if of_pyspark else usual)(*arguments)
        except BaseException as error:
            raised.append(error)
            helper = threading.Thread(target=try_cancel, daemon=True)  # This thread's connection is in use.
            helper.start()
            helper.join(_PATIENCE)
            raise

    on_main = threading.current_thread() is threading.main_thread()
    usuals = {number: usual for number in _SIGNALS if on_main and callable(usual := signal.getsignal(number))}
    ours = {number: partial(handle, usual) for number, usual in usuals.items()}
    for number, handler in ours.items():
        signal.signal(number, handler)
    try:
        yield
    except Exception:
        if raised:
            raise raised[0] from None
        raise
    finally:
        for number, handler in ours.items():
            if signal.getsignal(number) is handler and threading.current_thread() is threading.main_thread():
                signal.signal(number, usuals[number])
