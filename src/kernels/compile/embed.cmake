# cmake -DOUTPUT=file.cpp -DFILES=a.cuh;b.cuh -P embed.cmake: defines what embedded_sources.hpp declares.
set(entries "")
cmake_path(SET sources NORMALIZE ${CMAKE_CURRENT_LIST_DIR}/../..)
foreach(path IN LISTS FILES)
  cmake_path(GET path FILENAME name)
  cmake_path(RELATIVE_PATH path BASE_DIRECTORY ${sources} OUTPUT_VARIABLE relative)
  file(READ "${path}" text)
  string(SHA256 hash "${text}")
  string(SUBSTRING ${hash} 0 16 hash)
  string(APPEND entries "{\"${name}\", \"${relative}\", \"${hash}\", R\"embedded(${text})embedded\"},\n")
endforeach()
file(WRITE "${OUTPUT}"
     "#include \"kernels/compile/embedded_sources.hpp\"\n"
     "const std::vector<dtfft::detail::EmbeddedSource>& dtfft::detail::embedded_sources() {\n"
     "static const std::vector<EmbeddedSource> all{\n${entries}};\nreturn all;\n}\n")
