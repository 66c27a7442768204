# What dtfft and pydtfft are built with, for a machine on which you are not root. docs/install.md has the commands.
name: dtfft
channels:
  - conda-forge
  - nodefaults
dependencies:
  - c-compiler
  - cxx-compiler
  - fortran-compiler
  - binutils
  - make
  - cmake >=3.22
  - ninja
  - pkg-config
  - openmpi >=4.1
  - fmt >=8.1
  - nlohmann_json >=3.10
  - xsimd >=8.1
  - cli11 >=2.1
  - fftw >=3.3.10
  - hdf5 >=1.10.6 mpi_openmpi_*
  - python >=3.10
  - pip
  - numpy >=1.23
  - mpi4py >=3.1
variables:
  FC: gfortran # CMake would take the system's f95 first, which cannot read the module.
