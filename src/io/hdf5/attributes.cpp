#include "io/hdf5/attributes.hpp"

#include <fmt/core.h>

#include <memory>
#include <type_traits>
#include <vector>

#include "io/hdf5/selections.hpp"

namespace dtfft::detail {
namespace {

constexpr const char* version_name = "dtfft_format_version";
constexpr Index written_version = 1;
constexpr Index newest_version = 2;  // `dtfft fft` marks the spectra that need it.

template <class T>
hid_t native_type() {
  return std::is_same_v<T, double> ? H5T_NATIVE_DOUBLE : H5T_NATIVE_INT64;
}

template <class T>
hdf5::Attribute read_numbers(hid_t attribute, hid_t space) {
  std::vector<T> values(static_cast<std::size_t>(checked(H5Sget_simple_extent_npoints(space))));
  if (!values.empty()) {
    checked(H5Aread(attribute, native_type<T>(), values.data()));
  }
  if (H5Sget_simple_extent_type(space) == H5S_SCALAR) {
    return values.at(0);
  }
  return values;
}

std::string read_text(hid_t attribute, hid_t type) {
  if (checked(H5Tis_variable_str(type)) > 0) {
    char* text = nullptr;
    checked(H5Aread(attribute, type, &text));
    const std::unique_ptr<char, herr_t (*)(void*)> owner(text, H5free_memory);
    return text == nullptr ? "" : text;
  }
  std::string text(H5Tget_size(type), '\0');
  checked(H5Aread(attribute, type, text.data()));
  return text.substr(0, text.find('\0'));
}

void put(hid_t object, const char* name, hid_t type, const Shape& shape, const void* data) {
  Handle attribute(H5Acreate2(object, name, type, make_dataspace(shape), H5P_DEFAULT, H5P_DEFAULT));
  if (shape != Shape{0}) {
    checked(H5Awrite(attribute, type, data));
  }
  attribute.close();
}

template <class T>
void put(hid_t object, const char* name, const T& number) {
  put(object, name, native_type<T>(), {}, &number);
}

template <class T>
void put(hid_t object, const char* name, const std::vector<T>& numbers) {
  put(object, name, native_type<T>(), {std::ssize(numbers)}, numbers.data());
}

/// Of variable length and in UTF-8, which is what h5py reads as a str.
void put(hid_t object, const char* name, const std::string& text) {
  const Handle type(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(type, H5T_VARIABLE));
  checked(H5Tset_cset(type, H5T_CSET_UTF8));
  const char* characters = text.c_str();
  put(object, name, type, {}, &characters);
}

}  // namespace

std::optional<hdf5::Attribute> read_attribute(hid_t object, const std::string& name) {
  if (checked(H5Aexists(object, name.c_str())) == 0) {
    return std::nullopt;
  }
  const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
  const Handle type(H5Aget_type(attribute));
  const Handle space(H5Aget_space(attribute));
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_INTEGER) {
    return read_numbers<Index>(attribute, space);
  }
  if (kind == H5T_FLOAT) {
    return read_numbers<double>(attribute, space);
  }
  if (kind == H5T_STRING && H5Sget_simple_extent_npoints(space) == 1) {
    return read_text(attribute, type);
  }
  throw FileFailure(fmt::format("the attribute '{}' is neither numbers nor one text", name));
}

void write_attribute(hid_t object, const std::string& name, const hdf5::Attribute& value) {
  if (checked(H5Aexists(object, name.c_str())) > 0) {
    checked(H5Adelete(object, name.c_str()));
  }
  std::visit([&](const auto& held) { put(object, name.c_str(), held); }, value);
}

void stamp_format_version(hid_t object) { write_attribute(object, version_name, written_version); }

void check_format_version(hid_t object) {
  const hdf5::Attribute version = read_attribute(object, version_name).value_or(written_version);
  const Index* number = std::get_if<Index>(&version);
  if (number == nullptr || *number > newest_version) {
    throw FileFailure(fmt::format("its {} is {}, but this dtfft reads up to {}. Use a newer dtfft", version_name,
                                  number == nullptr ? "not an integer" : std::to_string(*number), newest_version));
  }
}

}  // namespace dtfft::detail
