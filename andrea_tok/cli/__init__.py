"""The `andrea-tok` command. Results go to stdout, progress to stderr, and a mistake gets one message."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Sequence
from typing import NoReturn

from .. import progress
from ..errors import Error, InputWarning
from .parser import build_parser

# Exit statuses. The last two are how a shell reports those signals.
FAILED = 1
INTERRUPTED = 130
PIPE_CLOSED = 141

_OBJECTS_BETWEEN_COLLECTIONS = 200_000  # importing numba makes many objects and no garbage
_PATH_ARGUMENTS = {"inputs", "heldout", "old_text"}


def main() -> NoReturn:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # clean up as after Ctrl-C
    if sys.argv[1:2] != ["convert"]:  # nothing else multiplies matrices, and numpy's idle threads would spin
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    status = run(sys.argv[1:])
    if status in (INTERRUPTED, PIPE_CLOSED):
        os._exit(status)  # neither wait for busy threads, nor flush to a closed pipe
    gc.freeze()  # so that the objects are not all swept on the way out
    sys.exit(status)


def run(argv: Sequence[str]) -> int:
    arguments = vars(build_parser().parse_args(argv))
    progress.show_progress(not arguments.pop("quiet", False))
    try:
        from ..reading.input_file import Paths
        from . import commands

        for name in _PATH_ARGUMENTS & arguments.keys():
            arguments[name] = Paths(arguments[name])

        with warnings.catch_warnings():
            warnings.simplefilter("default", InputWarning)
            warnings.showwarning = lambda message, *_, **__: progress.write(f"andrea-tok: warning: {message}")
            command = getattr(commands, arguments.pop("command"))
            command(**arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        progress.write("andrea-tok: interrupted")
        return INTERRUPTED
    except BrokenPipeError:
        return PIPE_CLOSED
    except Error as error:
        return _fail(str(error))
    except OSError as error:
        if error.filename:
            return _fail(f"{error.filename}: {error.strerror}")
        return _fail(error.strerror or str(error))
    except MemoryError:
        return _fail("out of memory: lower --max-memory to what this machine has free")
    finally:
        progress.show_progress(False)
    return 0


def _fail(message: str) -> int:
    progress.write(f"andrea-tok: error: {message}")
    try:
        sys.stdout.flush()
    except OSError:  # stdout itself is what failed, and Python would report that again at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return FAILED
