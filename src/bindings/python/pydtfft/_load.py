"""Loads the compiled module, and refuses one that was built on another MPI than mpi4py's."""

import importlib

from ._which_mpi import loaded_libraries

importlib.import_module("mpi4py.MPI")
_of_mpi4py = loaded_libraries()
importlib.import_module("._core", __package__)

if _of_mpi4py and (_of_ours := loaded_libraries() - _of_mpi4py):
    raise ImportError(
        f"pydtfft was built on the MPI {min(_of_ours)}, but mpi4py uses {min(_of_mpi4py)}. Build it again in this"
        " environment: pip install --force-reinstall --no-deps --no-cache-dir, with the source of dtfft."
    )
