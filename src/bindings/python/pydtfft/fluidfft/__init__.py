"""The methods "fft2d.mpi_with_dtfft" and "fft3d.mpi_with_dtfft" of fluidfft, which finds them by their entry points."""
