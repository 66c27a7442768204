#pragma once

#include <optional>
#include <string>

#include "io/hdf5/library.hpp"

// Attributes are read and written exactly, or refused by their names.
namespace dtfft::detail {

bool has_attribute(hid_t object, const std::string& name);

/// Integers are unsigned only if one of them needs that.
std::optional<hdf5::WideAttribute> read_attribute(hid_t object, const std::string& name);

/// Replaces any attribute of that name.
void write_attribute(hid_t object, const std::string& name, const hdf5::WideAttribute& value);

/// The value in the type of `example`, if that holds it exactly. Floating-point numbers never become integers.
std::optional<hdf5::WideAttribute> converted(const hdf5::WideAttribute& value, const hdf5::WideAttribute& example);

/// For messages: "the integer 7", "3 floating-point numbers", "a text".
std::string attribute_text(const hdf5::WideAttribute& value);

/// Marks a file or a dataset with the version of the format that this library writes.
void stamp_format_version(hid_t object);

/// Refuses a file or a dataset that a later dtfft wrote. What other programs wrote has no version, and passes.
void check_format_version(hid_t object);

}  // namespace dtfft::detail
