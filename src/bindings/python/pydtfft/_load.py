"""Loads the compiled module, and refuses one that was built on another MPI than mpi4py's."""

import importlib
import re
import sys

import mpi4py

from ._environment import library_folders
from ._which_mpi import loaded_libraries

# `python -m pydtfft` imports the package first, and a rank can start MPI only once: the command will.
# Meanwhile sys.argv[0] is "-m", and the name of the module stands in its place in sys.orig_argv.
if sys.argv[:1] == ["-m"] and re.fullmatch(r"(-\w*m)?pydtfft", sys.orig_argv[-len(sys.argv)]):
    mpi4py.rc.initialize = False

importlib.import_module("mpi4py.MPI")
_of_mpi4py = loaded_libraries()
importlib.import_module("._core", __package__).prefer_libraries_in(library_folders())

if _of_mpi4py and (_of_ours := loaded_libraries() - _of_mpi4py):
    raise ImportError(
        f"pydtfft was built on the MPI {min(_of_ours)}, but mpi4py uses {min(_of_mpi4py)}. Build it again in this"
        " environment: pip install --force-reinstall --no-deps --no-cache-dir, with the source of dtfft."
    )
