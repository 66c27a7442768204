#include "io/hdf5/number_types.hpp"

#include <fmt/format.h>

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "support/text.hpp"

namespace dtfft::detail {
namespace {

#if H5_VERSION_GE(2, 0, 0)
bool is_native_complex(hid_t type) { return H5Tget_class(type) == H5T_COMPLEX; }
hid_t native_complex_of(hid_t part) { return H5Tcomplex_create(part); }
#else
bool is_native_complex(hid_t /*type*/) { return false; }
hid_t native_complex_of(hid_t /*part*/) { return H5I_INVALID_HID; }
#endif

std::string member_name(hid_t type, unsigned index) {
  const std::unique_ptr<char, herr_t (*)(void*)> name(H5Tget_member_name(type, index), H5free_memory);
  return name ? name.get() : "";
}

bool is_number(H5T_class_t kind) { return kind == H5T_INTEGER || kind == H5T_FLOAT; }

std::string unusable_type_name(hid_t type) {
  switch (H5Tget_class(type)) {
    case H5T_STRING:
      return "string";
    case H5T_BITFIELD:
      return "bit field";
    case H5T_OPAQUE:
      return "opaque";
    case H5T_REFERENCE:
      return "reference";
    case H5T_VLEN:
      return "variable-length sequence";
    case H5T_ARRAY:
      return "array";
    case H5T_COMPOUND: {
      std::vector<std::string> names(checked(H5Tget_nmembers(type)));
      for (unsigned member = 0; member < names.size(); ++member) {
        names[member] = member_name(type, member);
      }
      return "compound {" + listed(names, ", ") + "}";
    }
    default:
      return "unknown";
  }
}

/// The names of the real and the imaginary member, if `type` is a compound that stands for complex numbers.
std::optional<std::array<std::string, 2>> complex_members(hid_t type) {
  if (H5Tget_class(type) != H5T_COMPOUND || H5Tget_nmembers(type) != 2 || !is_number(H5Tget_member_class(type, 0)) ||
      !is_number(H5Tget_member_class(type, 1))) {
    return std::nullopt;
  }
  for (const unsigned real : {0U, 1U}) {
    std::array names{member_name(type, real), member_name(type, 1 - real)};
    const std::string pair = canonical_text(names[0] + "/" + names[1]);
    if (pair == "r/i" || pair == "re/im" || pair == "real/imag" || pair == "real/imaginary") {
      return names;
    }
  }
  return std::nullopt;
}

/// The type of each part of a complex number, or else the type itself.
Handle part_type(hid_t type) {
  if (is_native_complex(type)) {
    return Handle(H5Tget_super(type));
  }
  if (complex_members(type)) {
    return Handle(H5Tget_member_type(type, 0));
  }
  return without_labels(type);
}

hdf5::Element element_of(bool complex, bool integer) {
  if (complex) {
    return integer ? hdf5::Element::complex_integer : hdf5::Element::complex;
  }
  return integer ? hdf5::Element::integer : hdf5::Element::real;
}

}  // namespace

hid_t real_type(Precision precision) { return precision == Precision::float32 ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE; }

Handle complex_type(hid_t part, const std::string& real_name, const std::string& imaginary_name) {
  const std::size_t bytes = H5Tget_size(part);
  Handle type(H5Tcreate(H5T_COMPOUND, 2 * bytes));
  checked(H5Tinsert(type, real_name.c_str(), 0, part));
  checked(H5Tinsert(type, imaginary_name.c_str(), bytes, part));
  return type;
}

Handle without_labels(hid_t type) {
  return Handle(H5Tget_class(type) == H5T_ENUM ? H5Tget_super(type) : H5Tcopy(type));
}

bool is_complex_type(hid_t type) { return is_native_complex(type) || complex_members(type); }

Handle memory_type(hid_t stored, hid_t real) {
  if (const auto members = complex_members(stored)) {
    return complex_type(real, (*members)[0], (*members)[1]);
  }
  return Handle(is_native_complex(stored) ? native_complex_of(real) : H5Tcopy(real));
}

void describe_type(hid_t type, hdf5::Dataset& dataset) {
  const Handle part = part_type(type);
  if (!is_number(H5Tget_class(part))) {
    dataset.element = hdf5::Element::other;
    dataset.type = unusable_type_name(type);
    return;
  }
  const bool complex = is_complex_type(type);
  const bool integer = H5Tget_class(part) == H5T_INTEGER;
  dataset.element = element_of(complex, integer);
  dataset.bits = static_cast<int>(8 * H5Tget_size(part));
  dataset.type = fmt::format("{}-bit {}{}", dataset.bits, complex ? "complex " : "", integer ? "integer" : "float");
}

}  // namespace dtfft::detail
