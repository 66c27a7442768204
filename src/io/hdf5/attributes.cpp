#include "io/hdf5/attributes.hpp"

#include <fmt/format.h>

#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <type_traits>
#include <vector>

#include "io/hdf5/number_types.hpp"
#include "io/hdf5/selections.hpp"

namespace dtfft::detail {
namespace {

constexpr const char* version_name = "dtfft_format_version";
constexpr Index written_version = 1;
constexpr Index newest_version = 2;  // `dtfft fft` marks the spectra that need it.

template <class T>
hid_t native_type() {
  if constexpr (std::is_same_v<T, double>) {
    return H5T_NATIVE_DOUBLE;
  }
  return std::is_signed_v<T> ? H5T_NATIVE_INT64 : H5T_NATIVE_UINT64;
}

/// The numbers of an attribute, in a type that holds every double and every 64-bit integer.
struct ExactNumbers {
  std::vector<long double> values;
  bool are_integers = false;
  bool is_scalar = false;

  template <class T>
  [[nodiscard]] bool fit(long double value) const {
    if constexpr (std::is_integral_v<T>) {
      return are_integers && value >= std::numeric_limits<T>::min() && value <= std::numeric_limits<T>::max();
    }
    return std::isnan(value) || value == static_cast<T>(value);
  }

  template <class T>
  [[nodiscard]] std::optional<hdf5::WideAttribute> as(bool scalar) const {
    std::vector<T> numbers;
    for (const long double value : values) {
      if (!fit<T>(value)) {
        return std::nullopt;
      }
      numbers.push_back(static_cast<T>(value));
    }
    if (!scalar) {
      return numbers;
    }
    if (!is_scalar) {
      return std::nullopt;
    }
    return numbers.front();
  }

  template <class T>
  [[nodiscard]] std::optional<hdf5::WideAttribute> like(const T& /*example*/) const {
    return as<T>(true);
  }

  template <class T>
  [[nodiscard]] std::optional<hdf5::WideAttribute> like(const std::vector<T>& /*example*/) const {
    return as<T>(false);
  }

  static std::optional<hdf5::WideAttribute> like(const std::string& /*example*/) { return std::nullopt; }
};

template <class T>
std::optional<ExactNumbers> exact_numbers(const T& number) {
  return ExactNumbers{{static_cast<long double>(number)}, std::is_integral_v<T>, true};
}

template <class T>
std::optional<ExactNumbers> exact_numbers(const std::vector<T>& numbers) {
  return ExactNumbers{{numbers.begin(), numbers.end()}, std::is_integral_v<T>, false};
}

std::optional<ExactNumbers> exact_numbers(const std::string& /*text*/) { return std::nullopt; }

std::optional<ExactNumbers> numbers_in(const hdf5::WideAttribute& value) {
  return std::visit([](const auto& held) { return exact_numbers(held); }, value);
}

/// Nothing if no type of attribute holds them.
std::optional<hdf5::WideAttribute> read_numbers(hid_t attribute, hid_t space, bool are_integers) {
  ExactNumbers numbers{std::vector<long double>(checked(H5Sget_simple_extent_npoints(space))), are_integers,
                       H5Sget_simple_extent_type(space) == H5S_SCALAR};
  if (!numbers.values.empty()) {
    checked(H5Aread(attribute, H5T_NATIVE_LDOUBLE, numbers.values.data()));
  }
  if (!are_integers) {
    return numbers.as<double>(numbers.is_scalar);
  }
  if (std::optional<hdf5::WideAttribute> usual = numbers.as<Index>(numbers.is_scalar)) {
    return usual;
  }
  return numbers.as<std::uint64_t>(numbers.is_scalar);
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
  if (H5Tget_strpad(type) == H5T_STR_NULLPAD) {
    return text.substr(0, text.find_last_not_of('\0') + 1);
  }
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
  if (const std::size_t at = text.find('\0'); at != std::string::npos) {
    throw FileFailure(fmt::format("its text has a null character at index {}, where HDF5 would end it", at));
  }
  const Handle type(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(type, H5T_VARIABLE));
  checked(H5Tset_cset(type, H5T_CSET_UTF8));
  const char* characters = text.c_str();
  put(object, name, type, {}, &characters);
}

}  // namespace

bool has_attribute(hid_t object, const std::string& name) { return checked(H5Aexists(object, name.c_str())) > 0; }

std::optional<hdf5::WideAttribute> read_attribute(hid_t object, const std::string& name) {
  if (!has_attribute(object, name)) {
    return std::nullopt;
  }
  const Handle attribute(H5Aopen(object, name.c_str(), H5P_DEFAULT));
  const Handle type = without_labels(Handle(H5Aget_type(attribute)));
  const Handle space(H5Aget_space(attribute));
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_STRING && H5Sget_simple_extent_npoints(space) == 1) {
    return read_text(attribute, type);
  }
  if (kind != H5T_INTEGER && kind != H5T_FLOAT) {
    throw FileFailure(fmt::format("the attribute '{}' is neither numbers nor one text", name));
  }
  std::optional<hdf5::WideAttribute> numbers = read_numbers(attribute, space, kind == H5T_INTEGER);
  if (!numbers) {
    throw FileFailure(fmt::format("the attribute '{}' has a number that 64 bits cannot hold exactly", name));
  }
  return numbers;
}

void write_attribute(hid_t object, const std::string& name, const hdf5::WideAttribute& value) {
  try {
    if (has_attribute(object, name)) {
      checked(H5Adelete(object, name.c_str()));
    }
    std::visit([&](const auto& held) { put(object, name.c_str(), held); }, value);
  } catch (const FileFailure& failure) {
    std::string reason = failure.what();
    if (reason.find("too large") != std::string::npos) {
      reason = "an object in HDF5's earliest format has room for 64 KiB. Set it on a new dataset, or in a new file";
    }
    throw FileFailure(fmt::format("the attribute '{}' cannot be stored: {}", name, reason));
  }
}

std::optional<hdf5::WideAttribute> converted(const hdf5::WideAttribute& value, const hdf5::WideAttribute& example) {
  if (value.index() == example.index()) {
    return value;
  }
  const std::optional<ExactNumbers> numbers = numbers_in(value);
  if (!numbers) {
    return std::nullopt;
  }
  return std::visit([&](const auto& held) { return numbers->like(held); }, example);
}

std::string attribute_text(const hdf5::WideAttribute& value) {
  const std::optional<ExactNumbers> numbers = numbers_in(value);
  if (!numbers) {
    return "a text";
  }
  if (!numbers->is_scalar) {
    return fmt::format("a list of {} {}", numbers->values.size(),
                       numbers->are_integers ? "integers" : "floating-point numbers");
  }
  return numbers->are_integers ? fmt::format("the integer {:.0f}", numbers->values[0]) : "a floating-point number";
}

void stamp_format_version(hid_t object) { write_attribute(object, version_name, written_version); }

void check_format_version(hid_t object) {
  const hdf5::WideAttribute version = read_attribute(object, version_name).value_or(written_version);
  const Index* number = std::get_if<Index>(&version);
  if (number == nullptr || *number > newest_version) {
    throw FileFailure(fmt::format("its {} is {}, but this dtfft reads up to {}. Use a newer dtfft", version_name,
                                  number == nullptr ? "not an integer" : std::to_string(*number), newest_version));
  }
}

}  // namespace dtfft::detail
