#include "io/hdf5/files.hpp"

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <vector>

#include "support/text.hpp"

namespace dtfft::detail {
namespace {

/// Why HDF5, whose own reason was `reason`, could not open a file.
std::string diagnose(const std::string& path, const std::string& reason) {
  std::string head(4, '\0');
  std::ifstream(path, std::ios::binary).read(head.data(), std::ssize(head));
  if (head.starts_with("CDF")) {
    return "it is classic netCDF, not HDF5. Convert it with: nccopy -k netCDF-4 old.nc new.nc";
  }
  if (reason.find("truncated") != std::string::npos) {
    return "the file is truncated. Copy or write it again";
  }
  if (reason.find("unable to lock") != std::string::npos &&
      reason.find(std::strerror(EWOULDBLOCK)) == std::string::npos) {
    return reason + ". Its file system has no locks. Set HDF5_USE_FILE_LOCKING=FALSE";
  }
  if (reason.find("unable to lock") != std::string::npos || reason.find("already open") != std::string::npos) {
    return reason + ". Close it in the program that writes it";
  }
  if (head == "\211HDF") {
    return fmt::format("the file is truncated or damaged ({})", reason);
  }
  if (reason.find("signature not found") == std::string::npos) {
    return reason;
  }
  return head == "MATL" ? "it is a MATLAB file from before version 7.3, not HDF5. Save it again with -v7.3"
                        : "it is not an HDF5 file";
}

FileVersion version_from(const struct stat& status) {
  return {status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
}

}  // namespace

Handle file_access() {
  Handle properties(H5Pcreate(H5P_FILE_ACCESS));
  checked(H5Pset_fapl_sec2(properties));
  checked(H5Pset_sieve_buf_size(properties, 0));
  checked(H5Pset_cache(properties, 0, 1, block_bytes, 1));
  return properties;
}

Handle open_file(const std::string& path, const Handle& properties) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) {
    throw FileFailure(errno == ENOENT ? "there is no such file" : std::strerror(errno));
  }
  if (!S_ISREG(status.st_mode)) {
    throw FileFailure(S_ISDIR(status.st_mode) ? "it is a folder" : "it is not a regular file");
  }
  if (status.st_size == 0) {
    throw FileFailure("the file is empty");
  }
  // The files behind the latest links stay open, so that a dataset and its attributes come from one version.
  constexpr unsigned linked_files_kept = 8;
  checked(H5Pset_elink_file_cache_size(properties, linked_files_kept));
  try {
    return Handle(H5Fopen(path.c_str(), H5F_ACC_RDONLY, properties));
  } catch (const FileFailure& failure) {
    throw FileFailure(diagnose(path, failure.what()));
  }
}

std::string file_name(hid_t object) {
  return fetch_text([&](char* text, std::size_t size) { return H5Fget_name(object, text, size); });
}

struct stat file_status(hid_t object) {
  void* descriptor = nullptr;
  const Handle file(H5Iget_file_id(object));
  checked(H5Fget_vfd_handle(file, H5P_DEFAULT, &descriptor));
  struct stat status {};
  if (fstat(*static_cast<int*>(descriptor), &status) != 0) {
    throw FileFailure(std::strerror(errno));
  }
  return status;
}

FileVersion version_of(hid_t object) { return version_from(file_status(object)); }

FileVersion version_at(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? version_from(status) : FileVersion{};
}

void expect_unchanged(const std::string& name, const FileVersion& before, const FileVersion& now) {
  if (now != before) {
    throw FileFailure(fmt::format("'{}' has changed while it was being read. Read it again when it is complete", name));
  }
}

std::optional<std::string> locate_file(const std::string& name, const std::string& referrer, const char* variable) {
  namespace fs = std::filesystem;
  const fs::path given = name;
  const fs::path relative = given.is_absolute() ? given.filename() : given;
  const fs::path folder = fs::absolute(referrer).parent_path();
  std::vector<fs::path> places;
  if (given.is_absolute()) {
    places.push_back(given);
  }
  if (const char* prefixes = std::getenv(variable)) {
    constexpr std::string_view origin = "${ORIGIN}";
    for (const std::string_view prefix : split(prefixes, ":")) {
      fs::path start = prefix;
      if (prefix.starts_with(origin)) {
        start = folder.string().append(prefix.substr(origin.size()));
      }
      places.push_back(start / relative);
    }
  }
  std::error_code error;
  places.insert(places.end(), {folder / relative, relative, fs::canonical(referrer, error).parent_path() / relative});
  for (const fs::path& place : places) {
    if (fs::exists(place, error)) {
      return fs::absolute(place);
    }
  }
  return std::nullopt;
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

}  // namespace dtfft::detail
