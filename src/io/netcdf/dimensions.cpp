#include "io/netcdf/dimensions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "io/hdf5/attributes.hpp"
#include "io/hdf5/selections.hpp"
#include "io/storage/virtual_dataset.hpp"

// A dimension is one of HDF5's dimension scales: a dataset that its variables refer to, and that refers back to them.
namespace dtfft::detail {
namespace {

/// Empty if there is no such attribute.
template <class Item>
std::vector<Item> attribute_items(hid_t object, const char* name, hid_t type) {
  if (!has_attribute(object, name)) {
    return {};
  }
  const Handle attribute(H5Aopen(object, name, H5P_DEFAULT));
  std::vector<Item> items(checked(H5Sget_simple_extent_npoints(Handle(H5Aget_space(attribute)))));
  if (!items.empty()) {
    checked(H5Aread(attribute, type, items.data()));
  }
  return items;
}

/// Holds nothing for a reference that a copying tool has left dangling.
Handle referenced(hid_t from, const hobj_ref_t& reference) {
  return Handle::optional(H5Rdereference2(from, H5P_DEFAULT, H5R_OBJECT, &reference));
}

Index length_on(const Handle& dataset, std::size_t axis) {
  const Shape shape = H5Iget_type(dataset) == H5I_DATASET ? extent_of(Handle(H5Dget_space(dataset))) : Shape{};
  return axis < shape.size() ? shape[axis] : 0;
}

Index dimension_length(const Handle& scale) {
  struct Use {
    hobj_ref_t dataset;
    int dimension;
  };
  const Handle type(H5Tcreate(H5T_COMPOUND, sizeof(Use)));
  checked(H5Tinsert(type, "dataset", offsetof(Use, dataset), H5T_STD_REF_OBJ));
  checked(H5Tinsert(type, "dimension", offsetof(Use, dimension), H5T_NATIVE_INT));
  Index length = length_on(scale, 0);
  for (const Use& use : attribute_items<Use>(scale, "REFERENCE_LIST", type)) {
    length = std::max(length, length_on(referenced(scale, use.dataset), use.dimension));
  }
  return length;
}

/// One for each axis. An axis without a dimension has a handle that holds nothing.
std::vector<Handle> dimensions_of(hid_t dataset) {
  std::vector<Handle> scales;
  const Handle type(H5Tvlen_create(H5T_STD_REF_OBJ));
  for (const hvl_t& list : attribute_items<hvl_t>(dataset, "DIMENSION_LIST", type)) {
    scales.push_back(list.len == 0 ? Handle() : referenced(dataset, *static_cast<const hobj_ref_t*>(list.p)));
    H5free_memory(list.p);
  }
  return scales;
}

std::string path_of(hid_t object) {
  return fetch_text([&](char* text, std::size_t size) { return H5Iget_name(object, text, size); });
}

bool last_dimension_is(hid_t dataset, const std::string& name) {
  if (const std::vector<Handle> scales = dimensions_of(dataset); !scales.empty()) {
    return scales.back().is_open() && path_of(scales.back()).ends_with("/" + name);
  }
  // A variable that is its own first dimension gives the others by number. They lie in its group, or in one around it.
  const std::vector<int> numbers = attribute_items<int>(dataset, "_Netcdf4Coordinates", H5T_NATIVE_INT);
  for (std::string group = path_of(dataset); !numbers.empty() && group.starts_with('/');) {
    group.erase(group.rfind('/'));
    const std::string path = fmt::format("{}/{}", group, name);
    const Handle scale = Handle::optional(H5Dopen2(dataset, path.c_str(), H5P_DEFAULT));
    if (scale.is_open() &&
        attribute_items<int>(scale, "_Netcdf4Dimid", H5T_NATIVE_INT) == std::vector{numbers.back()}) {
      return true;
    }
  }
  return false;
}

}  // namespace

bool has_complex_axis(hid_t dataset) {
  const Shape shape = dataset_shape(dataset);
  return shape.size() > 1 && shape.back() == 2 &&
         (last_dimension_is(dataset, "ri") || last_dimension_is(dataset, "complex"));
}

std::string stored_path(hid_t file, const std::string& path) {
  std::string renamed = path;
  renamed.insert(path.rfind('/') + 1, "_nc4_non_coord_");
  return H5Lexists(file, renamed.c_str(), H5P_DEFAULT) > 0 ? renamed : path;
}

Shape netcdf_shape(hid_t dataset) {
  const Handle space(H5Dget_space(dataset));
  std::array<hsize_t, H5S_MAX_RANK> limits{};
  checked(H5Sget_simple_extent_dims(space, nullptr, limits.data()));
  Shape shape = extent_of(space);
  const std::vector<Handle> scales = dimensions_of(dataset);
  for (std::size_t axis = 0; axis < std::min(shape.size(), scales.size()); ++axis) {
    if (limits[axis] == H5S_UNLIMITED && scales[axis].is_open()) {
      shape[axis] = std::max(shape[axis], dimension_length(scales[axis]));
    }
  }
  return shape;
}

}  // namespace dtfft::detail
