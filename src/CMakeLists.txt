# The objects are compiled once: for the library, which exports the public API alone, and for tests of its insides.
add_library(dtfft_objects OBJECT)
set_target_properties(dtfft_objects PROPERTIES POSITION_INDEPENDENT_CODE ON CXX_VISIBILITY_PRESET hidden
                                               VISIBILITY_INLINES_HIDDEN ON)
target_include_directories(dtfft_objects PUBLIC ${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(dtfft_objects PUBLIC MPI::MPI_CXX fmt::fmt Threads::Threads)
dtfft_precompile(dtfft_objects ${DTFFT_COMMON_HEADERS})

foreach(folder support geometry tuning runtime kernels backends plans advisor io api bindings)
  add_subdirectory(${folder})
endforeach()

add_library(dtfft)
add_library(dtfft::dtfft ALIAS dtfft)
set_target_properties(dtfft PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${DTFFT_SOVERSION}
                                       POSITION_INDEPENDENT_CODE ON)
# Once installed, it takes MPI in the languages of the project that finds it: see dtfftConfig.cmake.in.
target_link_libraries(dtfft PRIVATE $<BUILD_INTERFACE:dtfft_objects> PUBLIC $<BUILD_INTERFACE:MPI::MPI_CXX>)
target_include_directories(dtfft PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
if(PROJECT_IS_TOP_LEVEL OR DTFFT_USER_HAS_CXX)
  target_compile_features(dtfft INTERFACE $<BUILD_INTERFACE:cxx_std_20>)
endif()

if(BUILD_SHARED_LIBS)
  set(exports ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(dtfft PRIVATE LINKER:--version-script=${exports})
  set_target_properties(dtfft PROPERTIES LINK_DEPENDS ${exports})
else()
  # A C or Fortran compiler does not link the C++ runtime unasked.
  set(runtime ${CMAKE_CXX_IMPLICIT_LINK_LIBRARIES})
  list(FILTER runtime INCLUDE REGEX "c\\+\\+|^m$")
  target_link_libraries(dtfft INTERFACE ${runtime})
endif()

if(DTFFT_HAS_FFTW3_MPI)
  add_subdirectory(compat/fftw_mpi)
endif()

add_library(dtfft_internal STATIC EXCLUDE_FROM_ALL)
target_link_libraries(dtfft_internal PUBLIC dtfft_objects)
