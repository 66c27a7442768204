#include "cli/formula_file.hpp"

#include <cerrno>
#include <cstddef>
#include <dtfft/error.hpp>
#include <filesystem>
#include <fstream>
#include <string_view>
#include <system_error>
#include <utility>

#include "cli/ranks.hpp"
#include "support/fail.hpp"
#include "support/utf16.hpp"
#include "support/wording.hpp"

namespace dtfft::cli {
namespace {

/// Above the library's limit, in any encoding. It keeps a data file that was named by mistake out of memory.
constexpr std::streamsize most_file_bytes = 1 << 20;

std::string bytes_in_file(const std::string& path) {
  std::string bytes(most_file_bytes + 1, '\0');
  std::ifstream file(path, std::ios::binary);
  file.read(bytes.data(), std::ssize(bytes));
  if (!file.is_open() || file.bad()) {
    detail::fail(ErrorCode::io, "the formula file '{}' cannot be read: {}.", path,
                 std::generic_category().message(errno));
  }
  if (file.gcount() > most_file_bytes) {
    detail::refuse("'{}' has more than {}, which no formula has. Name a text file that holds one.", path,
                   detail::bytes_text(most_file_bytes));
  }
  bytes.resize(static_cast<std::size_t>(file.gcount()));
  return bytes;
}

std::string as_utf8(std::string bytes, const std::string& path) {
  if (!detail::is_utf16(bytes)) {
    return bytes;
  }
  try {
    if (bytes.size() % 2 == 0) {
      // A path is the one part of the standard library that converts UTF-16 in any locale.
      return std::filesystem::path(detail::utf16_units(bytes).substr(1)).string();
    }
  } catch (const std::runtime_error&) {  // Half of a surrogate pair.
  }
  detail::refuse("'{}' cannot be read as the UTF-16 that it begins as. Save it as UTF-8 or ASCII.", path);
}

}  // namespace

FormulaFile::FormulaFile(std::string path)
    : path_(std::move(path)), text_(from_root([this] { return as_utf8(bytes_in_file(path_), path_); })) {}

void FormulaFile::use_text(const std::function<void(const std::string& text)>& use) const {
  constexpr std::string_view after_place = " of the formula: ";
  try {
    use(text_);
  } catch (const Error& error) {
    std::string message = error.what();
    if (const std::size_t found = message.find(after_place); found != std::string::npos) {
      message.replace(found, after_place.size(), " of '" + path_ + "': ");
    }
    throw Error(error.code(), message);
  }
}

}  // namespace dtfft::cli
