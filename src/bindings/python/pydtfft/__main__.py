"""`python -m pydtfft` is the dtfft command."""

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn

from . import _core
from ._environment import library_folders


def main() -> NoReturn:
    """Replaces this process by the command, which finds the libraries that the package would."""
    command = Path(_core.__file__).with_name("dtfft")
    if not command.exists():
        sys.exit("pydtfft was built without the dtfft command. Build it again without DTFFT_BUILD_TOOLS=OFF.")
    if folders := library_folders():
        os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, [*folders, os.environ.get("LD_LIBRARY_PATH")]))
    for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(ignored_by_python, signal.SIG_DFL)
    os.execv(command, [str(command), *sys.argv[1:]])


if __name__ == "__main__":
    main()
