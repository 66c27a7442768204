#pragma once

#include <hdf5.h>

#include <dtfft/hdf5.hpp>
#include <functional>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

// HDF5's C library, with owned identifiers and exceptions.
#include "support/wording.hpp"

namespace dtfft::detail {

using hdf5::Shape;

/// Why a file operation failed, as the end of a sentence. file_step() gives it its beginning.
class FileFailure : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Throws the innermost message on HDF5's error stack as a FileFailure.
[[noreturn]] void throw_hdf5_failure();

template <class Status>
Status checked(Status status) {
  if (static_cast<hid_t>(status) < 0) {
    throw_hdf5_failure();
  }
  return status;
}

/// An owned identifier of any type.
class Handle {
 public:
  Handle() = default;
  explicit Handle(hid_t id) : id_(checked(id)) {}
  Handle(Handle&& other) noexcept : id_(std::exchange(other.id_, H5I_INVALID_HID)) {}
  Handle& operator=(Handle&& other) noexcept {
    std::swap(id_, other.id_);
    return *this;
  }
  ~Handle();

  /// Holds nothing if the call that gave `id` failed.
  static Handle optional(hid_t id) { return id < 0 ? Handle() : Handle(id); }

  /// A second owner of the same identifier.
  [[nodiscard]] Handle share() const {
    checked(H5Iinc_ref(id_));
    return Handle(id_);
  }

  /// Closing may write, and so may fail. The destructor cannot say so.
  void close() { checked(H5Idec_ref(std::exchange(id_, H5I_INVALID_HID))); }

  [[nodiscard]] bool is_open() const { return id_ >= 0; }
  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor)

 private:
  hid_t id_ = H5I_INVALID_HID;
};

/// Keeps HDF5 from printing its error stack while it lives, then puts the caller's handler back.
class Quiet {
 public:
  Quiet();
  Quiet(const Quiet&) = delete;
  Quiet& operator=(const Quiet&) = delete;
  ~Quiet();

 private:
  H5E_auto2_t handler_ = nullptr;
  void* data_ = nullptr;
  bool silenced_ = false;
};

/// The text from a call that takes a buffer and its size, and returns the length of the whole text.
std::string fetch_text(const std::function<ssize_t(char*, std::size_t)>& call);

/// A path within a file, with one leading slash.
std::string rooted(std::string_view path);

/// Refuses the name of a file, an object or an attribute that HDF5 would cut short at a null character.
void check_name(const std::string& name);

}  // namespace dtfft::detail
