from spack.package import *
from spack_repo.builtin.build_systems.cmake import CMakePackage


class Dtfft(CMakePackage):
    """Distributed FFTs and transposes on GPUs and CPUs, for C++, C and Fortran."""

    license("BSD-3-Clause")

    # There is no public download address. Build from a checkout, as docs/install.md shows.
    has_code = False
    version("1.2.0")

    variant("shared", default=True, description="Build shared libraries")
    variant("fftw", default=False, description="Offer engine=fftw and libdtfft_fftw3_mpi, which use FFTW under the GPL")
    variant("cuda", default=False, description="Run on NVIDIA GPUs")
    variant("nccl", default=True, when="+cuda", description="Exchange through NCCL")
    variant("hdf5", default=True, description="Read and write HDF5 files")
    variant("fortran", default=True, description="Build the Fortran module")
    variant("tools", default=True, description="Build the dtfft command")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("cmake@3.22:", type="build")
    depends_on("pkgconfig", type="build", when="+fftw")
    depends_on("nlohmann-json", type="build")
    depends_on("xsimd@8.1:", type="build")
    depends_on("cli11", type="build", when="+tools")
    depends_on("mpi@3:")
    depends_on("fftw@3.3: precision=float,double +shared", when="+fftw")
    depends_on("fmt@8.1:")
    depends_on("hdf5@1.10.6:", when="+hdf5")
    depends_on("cuda@12.0:", when="+cuda")  # Kernels are compiled at run time, so there is no cuda_arch.
    depends_on("nccl@2.14:", when="+nccl")

    conflicts("%gcc@:11", msg="dtfft needs C++20")

    def cmake_args(self) -> list[str]:
        return [
            self.define("DTFFT_REQUIRE_ALL", True),
            self.define("DTFFT_NCCL", self.spec.satisfies("+nccl")),
            self.define_from_variant("BUILD_SHARED_LIBS", "shared"),
            self.define_from_variant("DTFFT_FFTW", "fftw"),
            self.define_from_variant("DTFFT_CUDA", "cuda"),
            self.define_from_variant("DTFFT_HDF5", "hdf5"),
            self.define_from_variant("DTFFT_FORTRAN", "fortran"),
            self.define_from_variant("DTFFT_BUILD_TOOLS", "tools"),
        ]
