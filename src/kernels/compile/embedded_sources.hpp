#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace dtfft::detail {

struct EmbeddedSource {
  const char* name;  ///< Without its folder.
  const char* path;  ///< From src/.
  const char* hash;
  const char* text;
};

/// Every .cuh file under src/, as it was when the library was built.
const std::vector<EmbeddedSource>& embedded_sources();

/// The hash of one of them, for TuningKey::source.
std::string source_hash(std::string_view name);

}  // namespace dtfft::detail
