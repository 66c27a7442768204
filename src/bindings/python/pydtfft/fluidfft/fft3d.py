"""fluidfft's method "fft3d.mpi_with_dtfft"."""

from typing import Any

from .._libraries import Array, Shape
from ._base import ParallelFFT


class FFT3DMPIWithDTFFT(ParallelFFT):
    """Physical space is (z, y, x), in slabs, or in pencils if the ranks are too many. The spectrum is (ky, kz, kx)."""

    def __init__(self, n0: int = 2, n1: int = 2, n2: int = 4) -> None:
        super().__init__((n0, n1, n2))

    def get_dimX_K(self) -> Shape:
        return self._order

    def get_dim_first_fft(self) -> int:
        return 2

    def build_invariant_arrayX_from_2d_indices12X(self, o2d: Any, arr2d: Array) -> Array:
        """This rank's part of a field that does not vary with z. `o2d` is the 2D operator that `arr2d` belongs to."""
        plane = arr2d if o2d.is_sequential else o2d.opfft.gather_Xspace(arr2d)
        return self.plan.physical.full(plane[self.plan.physical.slices[1:]])

    def build_invariant_arrayK_from_2d_indices12X(self, o2d: Any, arr2d: Array) -> Array:
        """The same for a spectrum."""
        return self.fft(self.build_invariant_arrayX_from_2d_indices12X(o2d, o2d.ifft(arr2d)))


FFTclass = FFT3DMPIWithDTFFT
