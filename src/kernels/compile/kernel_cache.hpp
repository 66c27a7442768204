#pragma once

#include <optional>
#include <string>
#include <vector>

// Compiled kernels on disk, one file each. The cache only saves time, so nothing here throws for a file.
namespace dtfft::detail {

/// What was stored under `key`, unless its file is missing, damaged or of another format version.
std::optional<std::vector<char>> load_cached(const std::string& folder, const std::string& key);

/// Creates the folder if need be. Any number of processes may store and load at once.
void store_cached(const std::string& folder, const std::string& key, const std::vector<char>& code);

}  // namespace dtfft::detail
