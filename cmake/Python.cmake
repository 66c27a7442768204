# Looks for the Python that pydtfft is built for. Under pip, it also chooses the MPI that mpi4py uses.

find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(NOT Python_FOUND)
  dtfft_missing("Python 3.10 or later with its headers" python3-dev)
endif()

if(SKBUILD AND NOT MPI_C_COMPILER AND NOT MPI_HOME AND NOT DEFINED ENV{MPI_HOME})
  # pip hides the user's packages from a build by PYTHONPATH, and -E shows them again. If mpi4py is not among them, pip
  # is about to install the one that the build has.
  foreach(flag -E -B)
    execute_process(COMMAND ${Python_EXECUTABLE} ${flag} -c "import runpy, sys; runpy.run_path(sys.argv[1], run_name='__main__')"
                            ${PROJECT_SOURCE_DIR}/src/bindings/python/pydtfft/_which_mpi.py
                    OUTPUT_VARIABLE wrapper OUTPUT_STRIP_TRAILING_WHITESPACE RESULT_VARIABLE failed ERROR_QUIET)
    if(NOT failed)
      break()
    endif()
  endforeach()
  if(wrapper)
    message(STATUS "dtfft: mpi4py uses the MPI of ${wrapper}")
    string(REGEX REPLACE "mpicc([^/]*)$" "mpicxx\\1" cxx_wrapper ${wrapper})
    set(MPI_C_COMPILER ${wrapper} CACHE FILEPATH "MPI compiler for C" FORCE)
    set(MPI_CXX_COMPILER ${cxx_wrapper} CACHE FILEPATH "MPI compiler for CXX" FORCE)
  endif()
endif()
