// dlopen only ever gets whole paths here. Given a name, it would search the current folder whenever a search path has
// an empty entry, and it cannot tell where a library is without loading it.
#include "runtime/host/shared_library.hpp"

#include <dlfcn.h>
#include <link.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <utility>

#include "support/fail.hpp"
#include "support/text.hpp"

namespace dtfft::detail {
namespace {

/// Its symbols stay out of the program's sight, since the program may have another copy built in.
constexpr int load_flags = RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE;

struct PreferredFolders {
  std::mutex mutex;
  std::vector<std::string> folders;
};

PreferredFolders& preferred_folders() {
  static PreferredFolders preferred;
  return preferred;
}

/// The path of the library that the process has loaded under this name, or an empty text.
std::string loaded_path(const std::string& soname) {
  // A program may have opened it as libfftw3.so, or as libfftw3.so.3.6.10.
  const std::string stem = soname.substr(0, soname.find(".so") + 3);
  for (const std::filesystem::path path : loaded_libraries()) {
    std::error_code ignored;
    const std::string name = path.filename();
    if (name == soname ||
        (name.starts_with(stem) && std::filesystem::equivalent(path, path.parent_path() / soname, ignored))) {
      return path;
    }
  }
  return "";
}

std::vector<std::string> folders_to_search(const LibraryFile& file) {
  std::unique_lock lock(preferred_folders().mutex);
  std::vector<std::string> folders = preferred_folders().folders;
  lock.unlock();
  if (const char* const variable = secure_getenv("LD_LIBRARY_PATH")) {
    for (const std::string_view folder : split(variable, ":;")) {
      folders.emplace_back(folder);
    }
  }
  if (Dl_info own{}; dladdr(&load_flags, &own) != 0) {
    folders.push_back(std::filesystem::path(own.dli_fname).parent_path());
  }
  folders.emplace_back(file.folder_of_build);
  return folders;
}

/// The files of this name that ldconfig knows. In each format of its cache, a path ends with a null character.
std::vector<std::string> system_paths(const std::string& soname) {
  std::vector<std::string> paths;
  std::ifstream cache("/etc/ld.so.cache", std::ios::binary);
  const std::string ending = fmt::format("/{}", soname);
  for (std::string text; std::getline(cache, text, '\0');) {
    if (text.ends_with(ending) && text.find("/glibc-hwcaps/") == std::string::npos) {
      paths.push_back(text);
    }
  }
  return paths;
}

/// The files that may be the library, the best one first.
std::vector<std::string> candidate_paths(const LibraryFile& file) {
  if (const std::string loaded = loaded_path(file.soname); !loaded.empty()) {
    return {loaded};
  }
  std::vector<std::string> paths;
  for (const std::filesystem::path folder : folders_to_search(file)) {
    paths.push_back(folder / file.soname);
  }
  for (const std::string& path : system_paths(file.soname)) {
    paths.push_back(path);
  }
  std::erase_if(paths,
                [](const std::string& path) { return !path.starts_with('/') || access(path.c_str(), R_OK) != 0; });
  return paths;
}

std::string this_host() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string path_of(void* handle) {
  const link_map* map = nullptr;
  return dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&map)) == 0 ? map->l_name : "";
}

}  // namespace

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  const auto note = [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
    static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
    return 0;
  };
  dl_iterate_phdr(note, &paths);
  return paths;
}

void prefer_libraries_in(std::vector<std::string> folders) {
  const std::lock_guard lock(preferred_folders().mutex);
  preferred_folders().folders = std::move(folders);
}

std::string LibraryFile::why_missing() const {
  if (!candidate_paths(*this).empty()) {
    return "";
  }
  return fmt::format("{} was not found on {}. Install {}, or add its folder to LD_LIBRARY_PATH", soname, this_host(),
                     needed);
}

Component LibraryFile::describe(std::string (*version)()) const {
  const std::vector<std::string> paths = candidate_paths(*this);
  if (paths.empty()) {
    return {name, false, why_missing()};
  }
  std::error_code failed;
  const std::string real_path = std::filesystem::canonical(paths.front(), failed);  // Its name may hold the version.
  const std::string& path = failed ? paths.front() : real_path;
  try {
    return {name, true, loaded_path(soname).empty() ? path : fmt::format("{}, {}", version(), path)};
  } catch (const Error& error) {
    return {name, false, error.what()};
  }
}

SharedLibrary::SharedLibrary(const LibraryFile& file) : needed_(file.needed) {
  std::string first_failure;
  for (const std::string& path : candidate_paths(file)) {
    if (handle_ = dlopen(path.c_str(), load_flags); handle_ != nullptr) {
      return;
    }
    const std::string failure = dlerror();  // It may be a library for another processor.
    first_failure = first_failure.empty() ? failure : first_failure;
  }
  if (first_failure.empty()) {
    fail(ErrorCode::unsupported, "{}.", file.why_missing());
  }
  fail(ErrorCode::unsupported, "{} cannot be loaded on {}: {}. Install {}.", file.name, this_host(), first_failure,
       needed_);
}

LibrarySymbol SharedLibrary::symbol(const std::string& name) const {
  const LibrarySymbol found = optional_symbol(name);
  if (found.address == nullptr) {
    fail(ErrorCode::unsupported, "{} on {} is too old, since it lacks {}. Install {}.", path_of(handle_), this_host(),
         name, needed_);
  }
  return found;
}

LibrarySymbol SharedLibrary::optional_symbol(const std::string& name) const { return {dlsym(handle_, name.c_str())}; }

void SharedLibrary::load_neighbour(const std::string& soname) const {
  const std::filesystem::path path = std::filesystem::path(path_of(handle_)).replace_filename(soname);
  if (path.is_absolute() && loaded_path(soname).empty()) {
    dlopen(path.c_str(), load_flags);
  }
}

}  // namespace dtfft::detail
