# The package pydtfft. pip builds it through pyproject.toml. Otherwise it is put together in the build folder's python/.
find_package(nanobind CONFIG REQUIRED HINTS ${Python_SITELIB}/nanobind/cmake)

set(CMAKE_UNITY_BUILD OFF) # For nanobind's own sources.
set_property(DIRECTORY PROPERTY COMPILE_OPTIONS "")
nanobind_add_module(_core NB_SUPPRESS_WARNINGS module.cpp plans.cpp reports.cpp files.cpp xla.cpp)
set_target_properties(_core PROPERTIES UNITY_BUILD ON INSTALL_RPATH_USE_LINK_PATH ON
                                       LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/pydtfft)
target_compile_options(_core PRIVATE -Wall -Wextra $<$<BOOL:${DTFFT_WERROR}>:-Werror>)

# The library is inside the module, and stays apart from any libdtfft that the process has too.
target_link_libraries(_core PRIVATE dtfft_internal)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION pydtfft)
  install(FILES _dtfft_command.py DESTINATION .)
else()
  file(GLOB_RECURSE files RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS pydtfft/*.py pydtfft/*.pyi pydtfft/py.typed)
  foreach(file ${files})
    cmake_path(GET file PARENT_PATH folder)
    file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/python/${folder})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${file} ${PROJECT_BINARY_DIR}/python/${file} SYMBOLIC)
  endforeach()
endif()
