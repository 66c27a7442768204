#pragma once

#include <dtfft/types.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/wording.hpp"

namespace dtfft::detail {

/// The form in which typed values are compared: lower case, "×" as "x", and no white space but between two digits.
std::string canonical_text(std::string_view text);

/// The same for a value of several words, which keep one space between them: "2x1 p2p chunks=4".
std::string canonical_words(std::string_view text);

/// The parts between any of the separators, empty ones too.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// A whole number and nothing else but white space around it.
std::optional<Index> parse_integer(std::string_view text);

/// Throws if a comma in a list of sizes looks like a separator of thousands: in 1,024 and 1,536x8, but not in 8,512.
void refuse_thousands_separators(std::string_view text);

/// A hash that is the same in every process and release: 16 hexadecimal digits of FNV-1a.
std::string hash_text(std::string_view bytes);

}  // namespace dtfft::detail
