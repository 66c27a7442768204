"""The interface of mpi4py-fft, on dtfft's plans: `from pydtfft.mpi4py_fft import PFFT, newDistArray`.

Each rank gets the same part of an array as with mpi4py-fft, and the same results. What cannot be done raises
`pydtfft.Error`, on all ranks.
"""

from . import fftw, pencil
from .distarray import DistArray
from .io import HDF5File, NCFile, generate_xdmf
from .mpifft import PFFT, newDistArray

__all__ = ["PFFT", "DistArray", "HDF5File", "NCFile", "fftw", "generate_xdmf", "newDistArray", "pencil"]
