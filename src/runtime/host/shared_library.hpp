#pragma once

#include <dtfft/system.hpp>
#include <string>
#include <vector>

// Libraries that are loaded when a plan first needs them. None of this communicates, so a collective caller must
// share the outcome with the other ranks.
namespace dtfft::detail {

/// The paths of all libraries that the process has loaded.
std::vector<std::string> loaded_libraries();

/// Folders to search before any other, such as those of a Python environment.
void prefer_libraries_in(std::vector<std::string> folders);

/// A library to look for. The copy that the process has loaded comes first. Then come the preferred folders,
/// LD_LIBRARY_PATH, dtfft's own folder, `folder_of_build` and the system's libraries. Relative folders do not count.
struct LibraryFile {
  const char* name;  ///< As users know it, such as "NCCL".
  std::string soname;
  const char* folder_of_build;  ///< Where CMake found it.
  const char* needed;           ///< What to install, such as "NCCL 2.14 or later".

  /// Why there is no such file, or an empty text. It loads nothing.
  [[nodiscard]] std::string why_missing() const;

  /// Names the file, and its version if the process has loaded it already. It loads nothing.
  [[nodiscard]] Component describe(std::string (*version)()) const;
};

/// The address of a function or of data, which converts to the pointer that it initialises.
struct LibrarySymbol {
  void* address;

  template <class T>
  operator T*() const {  // NOLINT(google-explicit-constructor)
    return reinterpret_cast<T*>(address);
  }
};

/// A library that is loaded, and stays so until the process ends.
class SharedLibrary {
 public:
  /// Throws if it is missing.
  explicit SharedLibrary(const LibraryFile& file);

  /// Throws if the library is too old to have it.
  [[nodiscard]] LibrarySymbol symbol(const std::string& name) const;

  /// Null if the library lacks it.
  [[nodiscard]] LibrarySymbol optional_symbol(const std::string& name) const;

  /// Loads a library from this one's folder, if it is there, so that this one finds it by its name alone.
  void load_neighbour(const std::string& soname) const;

 private:
  void* handle_ = nullptr;
  const char* needed_;
};

}  // namespace dtfft::detail
