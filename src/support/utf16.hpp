#pragma once

#include <string>
#include <string_view>

// Windows PowerShell, and Notepad's "Unicode", save text as UTF-16 with a byte order mark.
namespace dtfft::detail {

inline bool is_utf16(std::string_view bytes) { return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF"); }

/// The code units of such a file, with its mark.
inline std::u16string utf16_units(std::string_view bytes) {
  const bool big_endian = bytes.starts_with("\xFE\xFF");
  const auto byte = [&](std::size_t i) { return static_cast<unsigned char>(bytes[big_endian ? i ^ 1 : i]); };
  std::u16string units(bytes.size() / 2, 0);
  for (std::size_t i = 0; i < units.size(); ++i) {
    units[i] = static_cast<char16_t>(byte(2 * i) | byte(2 * i + 1) << 8);
  }
  return units;
}

}  // namespace dtfft::detail
