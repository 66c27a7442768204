#pragma once

#include <optional>
#include <string>

#include "io/hdf5/library.hpp"

namespace dtfft::detail {

std::optional<hdf5::Attribute> read_attribute(hid_t object, const std::string& name);

/// Replaces any attribute of that name.
void write_attribute(hid_t object, const std::string& name, const hdf5::Attribute& value);

/// Marks a file or a dataset with the version of the format that this library writes.
void stamp_format_version(hid_t object);

/// Refuses a file or a dataset that a later dtfft wrote. What other programs wrote has no version, and passes.
void check_format_version(hid_t object);

}  // namespace dtfft::detail
