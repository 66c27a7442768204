"""mpi4py-fft's files, which are not written or read here. Their names exist so that a program is told so."""

from typing import Any, NoReturn

from .._errors import Error


def refuse_files(*arguments: Any, **keywords: Any) -> NoReturn:
    """Raises an Error, since the snapshot files of mpi4py-fft are not supported."""
    raise Error(
        "the snapshot files of mpi4py-fft are not supported. Use pydtfft.hdf5, or write each array to its"
        " local_slice() with h5py or netCDF4.",
        "unsupported",
    )


HDF5File = NCFile = generate_xdmf = refuse_files
