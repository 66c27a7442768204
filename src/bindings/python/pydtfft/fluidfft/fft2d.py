"""fluidfft's method "fft2d.mpi_with_dtfft"."""

from .._libraries import Array
from ._base import ParallelFFT


class FFT2DMPIWithDTFFT(ParallelFFT):
    """Physical space is (y, x), in slabs. The spectrum is (kx, ky)."""

    def __init__(self, n0: int = 2, n1: int = 2) -> None:
        super().__init__((n0, n1))

    def get_is_transposed(self) -> bool:
        return True

    def get_x_adim_loc(self) -> tuple[Array, ...]:
        return tuple(line.ravel() for line in self.plan.physical.indices())

    def gather_Xspace(self, ff_loc: Array, root: int | None = None) -> Array | None:
        """In two dimensions, fluidfft gives the field to all ranks by default."""
        return super().gather_Xspace(ff_loc, root)


FFTclass = FFT2DMPIWithDTFFT
