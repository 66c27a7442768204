#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace dtfft::detail {

/// A line kernel's configuration. The radices alone decide the bits of its result.
struct LineChoice {
  std::vector<int> radices;
  int threads = 1;   ///< Per line.
  int lines = 1;     ///< Per block.
  int resident = 1;  ///< Blocks on a multiprocessor. It bounds a thread's registers, and what is left for L1.
  int cluster = 1;   ///< The blocks that share a tile. Each has `threads` for every line.

  [[nodiscard]] int block_threads() const { return threads * lines; }

  friend bool operator==(const LineChoice&, const LineChoice&) = default;
};

/// "fft:16*24:24x8/2" has the radices 16 and 24, 24 threads for each of 8 lines, and 2 resident blocks. It ends
/// in "@4" if a cluster of 4 blocks shares each tile.
std::string to_text(const LineChoice& choice);
std::optional<LineChoice> parse_line_choice(std::string_view text);

}  // namespace dtfft::detail
