# Built by scripts/fuzz.sh, from the parsers' own files, which spares it the rest of the library.
if(CMAKE_CXX_FLAGS MATCHES "fuzzer-no-link")
  set(parsers support/names.cpp support/text.cpp kernels/copy/kernel_choice.cpp plans/problem/option_text.cpp
              api/options.cpp tuning/table.cpp tuning/table_json.cpp)
  list(TRANSFORM parsers PREPEND ${PROJECT_SOURCE_DIR}/src/)
  file(GLOB formulas CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/geometry/formula/*.cpp)
  add_executable(parsers_fuzzer parsers_fuzzer.cpp ${parsers} ${formulas})
  target_include_directories(parsers_fuzzer PRIVATE $<TARGET_PROPERTY:dtfft_objects,INCLUDE_DIRECTORIES>)
  target_link_libraries(parsers_fuzzer PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
  target_link_options(parsers_fuzzer PRIVATE -fsanitize=fuzzer)
  set_target_properties(parsers_fuzzer PROPERTIES UNITY_BUILD OFF) # Its sources come from several folders.
endif()
