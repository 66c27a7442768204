#include "io/netcdf/dimensions.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <vector>

#include "io/hdf5/selections.hpp"

// A dimension is one of HDF5's dimension scales: a dataset that its variables refer to, and that refers back to them.
namespace dtfft::detail {
namespace {

/// Empty if there is no such attribute.
template <class Item>
std::vector<Item> attribute_items(hid_t object, const char* name, hid_t type) {
  if (checked(H5Aexists(object, name)) == 0) {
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

}  // namespace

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
