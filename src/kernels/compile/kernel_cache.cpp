#include "kernels/compile/kernel_cache.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "runtime/hooks.hpp"
#include "support/atomic_file.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

constexpr int format_version = 1;
constexpr std::size_t largest_file = std::size_t{64} << 20;

std::string path_of(const std::string& folder, const std::string& key) {
  return fmt::format("{}/{}.kernel", folder, hash_text(key));
}

/// What precedes the code in a file; its length depends on the key alone. It holds the whole key, so that two keys
/// with one file name cannot be confused.
std::string header(const std::string& key, std::string_view code) {
  return fmt::format("dtfft kernel {} {:016x} {}\n{}\n", format_version, code.size(), hash_text(code), key);
}

}  // namespace

std::optional<std::vector<char>> load_cached(const std::string& folder, const std::string& key) try {
  fault_point("reading the kernel cache", ErrorCode::io);
  const std::string content = read_whole_file(path_of(folder, key), largest_file).value_or("");
  const std::string_view code = std::string_view(content).substr(std::min(header(key, "").size(), content.size()));
  if (!content.starts_with(header(key, code))) {
    return std::nullopt;
  }
  return std::vector<char>(code.begin(), code.end());
} catch (const Error&) {
  return std::nullopt;
}

void store_cached(const std::string& folder, const std::string& key, const std::vector<char>& code) try {
  if (load_cached(folder, key)) {
    return;  // Another rank was quicker; a thousand writers would only load the file system.
  }
  fault_point("writing the kernel cache", ErrorCode::io);
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  const std::string_view bytes(code.data(), code.size());
  replace_file(path_of(folder, key), header(key, bytes).append(bytes));
} catch (const Error&) {
  return;
}

}  // namespace dtfft::detail
