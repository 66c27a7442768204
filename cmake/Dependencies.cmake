# Finds what dtfft builds on. Sets DTFFT_HAS_ followed by FFTW, FFTW3_MPI, CUDA, NCCL, HDF5 and FORTRAN.
# FFTW, cuFFT, NVRTC and NCCL are loaded at run time, so the library takes only their headers, and notes their folders.

function(dtfft_missing what packages)
  message(FATAL_ERROR "dtfft needs ${what}, which was not found. On Debian or Ubuntu: apt-get install ${packages}\n"
                      "If it is installed elsewhere, add its prefix to CMAKE_PREFIX_PATH. ${ARGN}")
endfunction()

# dtfft_require(NAME DEBIAN_PACKAGES [arguments of find_package])
macro(dtfft_require name packages)
  find_package(${name} QUIET ${ARGN})
  if(NOT ${name}_FOUND)
    dtfft_missing(${name} "${packages}")
  endif()
endmacro()

# Says whether an optional part is built and, if it is wanted but missing, what would bring it.
function(dtfft_report part remedy)
  string(TOUPPER ${part} name)
  if(DTFFT_HAS_${name})
    message(STATUS "dtfft: ${part} is on")
  elseif(NOT DTFFT_${name})
    message(STATUS "dtfft: ${part} is off (DTFFT_${name}=OFF)")
  elseif(DTFFT_REQUIRE_ALL)
    message(FATAL_ERROR "dtfft: ${part} was not found. It needs ${remedy}. Or set DTFFT_${name}=OFF.")
  else()
    message(STATUS "dtfft: ${part} is off. It needs ${remedy}.")
  endif()
endfunction()

# The CPU kernels need __builtin_shufflevector.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 12)
  message(FATAL_ERROR "dtfft needs gcc 12 or later, but ${CMAKE_CXX_COMPILER} is ${CMAKE_CXX_COMPILER_VERSION}. Set CC and "
                      "CXX to a newer one, such as gcc-12 and g++-12, and use a new build folder.")
endif()

# CMake looks in /usr before a conda environment, but conda's compilers cannot use the headers and libraries there.
if(DEFINED ENV{CONDA_PREFIX})
  set(conda_prefix $ENV{CONDA_PREFIX})
  cmake_path(IS_PREFIX conda_prefix ${CMAKE_CXX_COMPILER} NORMALIZE compiler_is_from_conda)
  if(compiler_is_from_conda)
    list(APPEND CMAKE_PREFIX_PATH ${conda_prefix})
  endif()
endif()

if(DTFFT_PYTHON)
  include(${CMAKE_CURRENT_LIST_DIR}/Python.cmake)
endif()

set(MPI_CXX_SKIP_MPICXX ON)
dtfft_require(MPI "libopenmpi-dev openmpi-bin (or libmpich-dev mpich)" COMPONENTS C CXX)
dtfft_require(Threads libc6-dev)
dtfft_require(fmt libfmt-dev)
dtfft_require(nlohmann_json nlohmann-json3-dev)

# Debian's CMake package of xsimd links to a library that it does not find.
find_path(XSIMD_INCLUDE_DIR xsimd/xsimd.hpp)
if(NOT XSIMD_INCLUDE_DIR)
  dtfft_missing(xsimd libxsimd-dev)
endif()

set(fortran_wanted OFF)
if(PROJECT_IS_TOP_LEVEL OR CMAKE_Fortran_COMPILER_LOADED)
  set(fortran_wanted ON)
endif()
option(DTFFT_FFTW "Use FFTW if it is found. It is under the GPL, and is loaded only for plans that use it" ON)
option(DTFFT_CUDA "Use CUDA if it is found" ON)
option(DTFFT_NCCL "Use NCCL if it is found" ON)
option(DTFFT_HDF5 "Use HDF5 if it is found" ON)
option(DTFFT_FORTRAN "Build the Fortran module if there is a compiler" ${fortran_wanted})
option(DTFFT_REQUIRE_ALL "Fail if an optional part that is switched on is not found" OFF)

# A function, so that FFTW's prefix is searched for nothing else.
function(dtfft_find_fftw)
  list(PREPEND CMAKE_PREFIX_PATH ${FFTW_ROOT} $ENV{FFTW_ROOT})
  pkg_check_modules(FFTW QUIET IMPORTED_TARGET fftw3 fftw3f)
  set(FFTW_LINK_LIBRARIES ${FFTW_LINK_LIBRARIES} PARENT_SCOPE)
endfunction()

if(DTFFT_FFTW)
  find_package(PkgConfig QUIET)
  if(PkgConfig_FOUND)
    dtfft_find_fftw()
  endif()
  if(FFTW_FOUND)
    set(DTFFT_HAS_FFTW ON)
    cmake_path(GET pkgcfg_lib_FFTW_fftw3 PARENT_PATH DTFFT_FFTW_FOLDER)
    cmake_path(GET pkgcfg_lib_FFTW_fftw3f PARENT_PATH DTFFT_FFTWF_FOLDER)
  endif()
endif()
dtfft_report(FFTW "libfftw3-dev, in single and double precision, and pkg-config")

# The library that stands in for FFTW-MPI passes serial plans on to FFTW at run time. It does not need FFTW-MPI itself.
if(DTFFT_HAS_FFTW AND NOT FFTW_LINK_LIBRARIES MATCHES "libfftw3f?\\.a")
  set(DTFFT_HAS_FFTW3_MPI ON)
elseif(DTFFT_HAS_FFTW)
  message(STATUS "dtfft: libdtfft_fftw3_mpi is off. It needs FFTW as shared libraries, as does engine=fftw when it runs.")
endif()

if(DTFFT_CUDA)
  include(${CMAKE_CURRENT_LIST_DIR}/Cuda.cmake)
endif()
dtfft_report(CUDA "NVIDIA's cuda-toolkit ${DTFFT_OLDEST_CUDA} or later, with nvcc on PATH or CUDAToolkit_ROOT set")

if(DTFFT_HAS_CUDA)
  if(DTFFT_NCCL)
    find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
    find_library(NCCL_LIBRARY nccl HINTS ${CUDAToolkit_LIBRARY_DIR})
    if(NCCL_INCLUDE_DIR AND NCCL_LIBRARY)
      set(DTFFT_HAS_NCCL ON)
      cmake_path(GET NCCL_LIBRARY PARENT_PATH DTFFT_NCCL_FOLDER)
    endif()
  endif()
  dtfft_report(NCCL "NVIDIA's libnccl-dev")
endif()

if(DTFFT_HDF5)
  include(${CMAKE_CURRENT_LIST_DIR}/Hdf5.cmake)
endif()
dtfft_report(HDF5 libhdf5-dev)

if(DTFFT_FORTRAN)
  include(CheckLanguage)
  check_language(Fortran)
  if(CMAKE_Fortran_COMPILER)
    enable_language(Fortran)
    find_package(MPI QUIET COMPONENTS C CXX Fortran)
    if(MPI_Fortran_FOUND AND MPI_Fortran_HAVE_F08_MODULE)
      set(DTFFT_HAS_FORTRAN ON)
    endif()
  else()
    unset(CMAKE_Fortran_COMPILER)
    unset(CMAKE_Fortran_COMPILER CACHE) # So that a compiler installed later is found.
  endif()
endif()
dtfft_report(Fortran "gfortran, and an MPI with the module mpi_f08 for that compiler")
