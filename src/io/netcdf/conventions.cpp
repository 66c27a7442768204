#include "io/netcdf/conventions.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>
#include <vector>

#include "io/hdf5/attributes.hpp"
#include "io/hdf5/number_types.hpp"
#include "io/netcdf/dimensions.hpp"
#include "io/storage/virtual_dataset.hpp"

namespace dtfft::detail {
namespace {

struct NumberFormat {
  bool integer = false;
  bool is_signed = true;
  int bits = 0;

  /// Nothing unless the type is of integers or floats.
  static std::optional<NumberFormat> of(hid_t stored) {
    const Handle type = without_labels(stored);
    const bool whole = H5Tget_class(type) == H5T_INTEGER;
    if (!whole && H5Tget_class(type) != H5T_FLOAT) {
      return std::nullopt;
    }
    return NumberFormat{whole, !whole || H5Tget_sign(type) != H5T_SGN_NONE, static_cast<int>(8 * H5Tget_size(type))};
  }

  [[nodiscard]] bool is_single() const { return !integer && bits == 32; }
  [[nodiscard]] bool fits_single() const { return bits <= (integer ? 16 : 32); }

  /// Past the largest integer.
  [[nodiscard]] long double end() const { return std::ldexp(1.0L, is_signed ? bits - 1 : bits); }

  [[nodiscard]] bool holds(long double value) const {
    if (integer) {
      return value == std::floor(value) && value < end() && value >= (is_signed ? -end() : 0);
    }
    return std::isnan(value) || value == (is_single() ? static_cast<float>(value) : static_cast<double>(value));
  }

  /// NC_FILL_BYTE to NC_FILL_DOUBLE.
  [[nodiscard]] long double default_fill() const {
    if (!integer) {
      return 0x1.ep122L;
    }
    const int margin = bits == 64 ? 2 : 1;
    return is_signed ? margin - end() : end() - margin;
  }

  [[nodiscard]] std::string text(long double value) const {
    if (integer) {
      return fmt::format("{:.0f}", value);
    }
    return is_single() ? fmt::format("{}", static_cast<float>(value)) : fmt::format("{}", static_cast<double>(value));
  }
};

struct NumberAttribute {
  NumberFormat format;
  std::vector<long double> values;  ///< None if the attribute is not made of numbers.
  std::string text;                 ///< "valid_range 0, 100".
};

std::optional<NumberAttribute> number_attribute(hid_t dataset, const char* name) {
  if (!has_attribute(dataset, name)) {
    return std::nullopt;
  }
  const Handle attribute(H5Aopen(dataset, name, H5P_DEFAULT));
  const std::optional<NumberFormat> format = NumberFormat::of(Handle(H5Aget_type(attribute)));
  std::vector<long double> values(format ? checked(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute)))) : 0);
  if (values.empty()) {
    return NumberAttribute{{}, {}, name};
  }
  checked(H5Aread(attribute, H5T_NATIVE_LDOUBLE, values.data()));
  std::vector<std::string> texts(values.size());
  std::transform(values.begin(), values.end(), texts.begin(), [&](long double value) { return format->text(value); });
  return NumberAttribute{*format, values, fmt::format("{} {}", name, fmt::join(texts, ", "))};
}

/// What HDF5 gives for cells that were never written, if the dataset's creator chose that.
std::optional<long double> declared_fill(hid_t dataset) {
  const Handle creation(H5Dget_create_plist(dataset));
  H5D_fill_value_t state = H5D_FILL_VALUE_UNDEFINED;
  checked(H5Pfill_value_defined(creation, &state));
  if (state != H5D_FILL_VALUE_USER_DEFINED) {
    return std::nullopt;
  }
  long double value = 0;
  checked(H5Pget_fill_value(creation, H5T_NATIVE_LDOUBLE, &value));
  return value;
}

/// Whether netCDF wrote the dataset. In other files 255 or 65535 is a bright pixel, and not a missing one.
bool written_by_netcdf(hid_t dataset, const NumberFormat& format) {
  const Handle file(H5Iget_file_id(dataset));
  if (has_attribute(file, "_NCProperties") || has_attribute(file, "_nc3_strict") ||
      has_attribute(dataset, "_Netcdf4Coordinates") || has_attribute(dataset, "_Netcdf4Dimid")) {
    return true;
  }
  // Before version 4.4.1 it left no such mark.
  return declared_fill(dataset) == format.default_fill() &&
         (format.is_signed || has_attribute(dataset, "DIMENSION_LIST"));
}

class ConventionReader {
 public:
  ConventionReader(hid_t dataset, NumberFormat format, bool from_netcdf, hdf5::Variable& variable)
      : dataset_(dataset), format_(format), variable_(variable) {
    rules_.exceeds_double = format.integer && format.bits > std::numeric_limits<double>::digits;
    rules_.unwritten = from_netcdf ? format.default_fill() : 0;
    read_signedness();
    read_fill_value(from_netcdf);
    for (const long double mark : stored_numbers("missing_value")) {
      rules_.missing.push_back(unwrapped(mark));
    }
    read_valid_range();
    read_packing();
  }

  [[nodiscard]] const Unpacking& rules() const { return rules_; }

 private:
  [[nodiscard]] long double unwrapped(long double number) const { return number < 0 ? number + rules_.wrap : number; }

  /// An attribute that is compared with the stored numbers counts only if their type holds it. `count` 0 takes any.
  std::vector<long double> stored_numbers(const char* name, std::size_t count = 0) {
    const std::optional<NumberAttribute> attribute = number_attribute(dataset_, name);
    if (!attribute) {
      return {};
    }
    const std::vector<long double>& values = attribute->values;
    const bool usable =
        !values.empty() && (count == 0 || values.size() == count) &&
        std::all_of(values.begin(), values.end(), [&](long double value) { return format_.holds(value); });
    if (!usable) {
      variable_.ignored.push_back(attribute->text);
      return {};
    }
    variable_.applied.push_back(attribute->text);
    return values;
  }

  void read_signedness() {
    if (!format_.integer || !format_.is_signed) {
      return;
    }
    const std::optional<hdf5::WideAttribute> flag = read_attribute(dataset_, "_Unsigned");
    if (flag == hdf5::WideAttribute("true") || flag == hdf5::WideAttribute("True")) {
      rules_.wrap = 2 * format_.end();
      variable_.applied.emplace_back("_Unsigned true");
    }
  }

  void read_fill_value(bool from_netcdf) {
    if (const std::vector<long double> fill = stored_numbers("_FillValue", 1); !fill.empty()) {
      rules_.unwritten = fill[0];
      rules_.missing.push_back(unwrapped(fill[0]));
      return;
    }
    if (!from_netcdf || rules_.wrap != 0) {
      return;  // A signed default matches no unsigned number.
    }
    if (format_.bits == 8) {
      // Every byte is a value, so the records that a variable lacks need a mark that no byte is.
      rules_.unwritten = std::numeric_limits<long double>::quiet_NaN();
      rules_.missing.push_back(rules_.unwritten);
      return;
    }
    rules_.missing.push_back(format_.default_fill());
    variable_.applied.push_back("default _FillValue " + format_.text(format_.default_fill()));
  }

  void read_valid_range() {
    if (const std::vector<long double> range = stored_numbers("valid_range", 2); !range.empty()) {
      rules_.lowest_valid = unwrapped(range[0]);
      rules_.highest_valid = unwrapped(range[1]);
      return;
    }
    for (const long double lowest : stored_numbers("valid_min", 1)) {
      rules_.lowest_valid = unwrapped(lowest);
    }
    for (const long double highest : stored_numbers("valid_max", 1)) {
      rules_.highest_valid = unwrapped(highest);
    }
  }

  std::optional<NumberAttribute> packing_attribute(const char* name) {
    std::optional<NumberAttribute> attribute = number_attribute(dataset_, name);
    if (attribute && attribute->values.size() != 1) {
      throw FileFailure(
          fmt::format("its {} is not one number. Correct it, or read the values as they are stored", name));
    }
    if (attribute) {
      variable_.applied.push_back(attribute->text);
    }
    return attribute;
  }

  void read_packing() {
    bool fits_single = format_.fits_single();
    bool is_single = format_.is_single();
    const auto combine_with = [&](const NumberFormat& other) {
      fits_single = fits_single && other.fits_single();
      is_single = fits_single && (is_single || other.is_single());
      return is_single;
    };
    if (const std::optional<NumberAttribute> scale = packing_attribute("scale_factor")) {
      rules_.scale = static_cast<double>(scale->values[0]);
      rules_.single_product = combine_with(scale->format);
    }
    if (const std::optional<NumberAttribute> offset = packing_attribute("add_offset")) {
      rules_.offset = static_cast<double>(offset->values[0]);
      rules_.single_sum = combine_with(offset->format);
    }
  }

  hid_t dataset_;
  NumberFormat format_;
  hdf5::Variable& variable_;
  Unpacking rules_;
};

}  // namespace

NetcdfVariable netcdf_variable(hid_t dataset) {
  NetcdfVariable variable{{.shape = dataset_shape(dataset)}, std::nullopt};
  const std::optional<NumberFormat> format = NumberFormat::of(Handle(H5Dget_type(dataset)));
  if (!format) {
    return variable;
  }
  const bool from_netcdf = written_by_netcdf(dataset, *format);
  const ConventionReader conventions(dataset, *format, from_netcdf, variable.description);
  if (from_netcdf && !is_virtual(dataset)) {
    if (const Shape shape = netcdf_shape(dataset); shape != variable.description.shape) {
      variable.description.applied.push_back("the shape of its dimensions, " + shape_text(shape));
      variable.description.shape = shape;
    }
  }
  Unpacking rules = conventions.rules();
  if (has_complex_axis(dataset)) {
    variable.description.applied.emplace_back("the last dimension as the parts of complex numbers");
    variable.description.has_complex_axis = true;
    variable.description.shape.pop_back();
    rules.parts = 2;
  }
  if (!variable.description.applied.empty()) {
    variable.unpacking = rules;
  }
  return variable;
}

}  // namespace dtfft::detail
