#include "io/hdf5/library.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "support/fail.hpp"

namespace dtfft::detail {

void throw_hdf5_failure() {
  std::string reason = "HDF5 gave no reason";
  const auto keep_last = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) {
    if (error->desc != nullptr) {
      *static_cast<std::string*>(text) = error->desc;
    }
    return herr_t{0};
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, keep_last, &reason);
  H5Eclear2(H5E_DEFAULT);

  // A failed system call comes with the time, addresses and descriptors. Only its first words and its cause matter.
  constexpr std::string_view label = "error message = '";
  if (const std::size_t at = reason.find(label); at != std::string::npos) {
    const std::size_t cause = at + label.size();
    reason = fmt::format("{} ({})", reason.substr(0, reason.find_first_of(":,")),
                         reason.substr(cause, reason.find('\'', cause) - cause));
  }
  if (reason.starts_with("bad version number")) {
    reason = fmt::format("it is damaged, or needs a newer HDF5 than {}.{} ({})", H5_VERS_MAJOR, H5_VERS_MINOR, reason);
  } else if (reason.starts_with("inflate()") || reason.find("checksum") != std::string::npos) {
    reason = fmt::format("it is damaged ({})", reason);
  }
  throw FileFailure(reason);
}

Handle::~Handle() {
  if (is_open()) {
    const Quiet quiet;
    H5Idec_ref(id_);
  }
}

Quiet::Quiet() {
  unsigned restorable = 0;  // A handler set through HDF5's version 1 calls cannot be read back, so it stays.
  H5Eauto_is_v2(H5E_DEFAULT, &restorable);
  silenced_ = restorable != 0 && H5Eget_auto2(H5E_DEFAULT, &handler_, &data_) >= 0 &&
              H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr) >= 0;
}

Quiet::~Quiet() {
  if (silenced_) {
    H5Eset_auto2(H5E_DEFAULT, handler_, data_);
  }
}

std::string fetch_text(const std::function<ssize_t(char*, std::size_t)>& call) {
  std::string text(static_cast<std::size_t>(checked(call(nullptr, 0))), '\0');
  checked(call(text.data(), text.size() + 1));
  return text;
}

std::string rooted(std::string_view path) {
  return fmt::format("/{}", path.substr(std::min(path.find_first_not_of('/'), path.size())));
}

void check_name(const std::string& name) {
  if (const std::size_t end = name.find('\0'); end != std::string::npos) {
    refuse("the name '{}' goes on after a null character, which no name can hold.", name.substr(0, end));
  }
}

}  // namespace dtfft::detail
