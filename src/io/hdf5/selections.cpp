#include "io/hdf5/selections.hpp"

#include <algorithm>
#include <limits>
#include <vector>

#include "io/hdf5/selection_runs.hpp"

namespace dtfft::detail {
namespace {

using Sizes = std::vector<hsize_t>;

Sizes one_per_axis(hid_t space) { return Sizes(checked(H5Sget_simple_extent_ndims(space))); }

RegularSelection box_selection(const Hyperslab& slab) {
  const Sizes ones(slab.count.size(), 1);
  return {{slab.start.begin(), slab.start.end()}, ones, ones, {slab.count.begin(), slab.count.end()}};
}

}  // namespace

Handle make_dataspace(const Shape& shape) {
  const Sizes sizes(shape.begin(), shape.end());
  return Handle(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), nullptr));
}

Handle select_slab(const Shape& shape, const Hyperslab& slab) {
  Handle space = make_dataspace(shape);
  if (slab.count != shape) {
    box_selection(slab).apply(space);
  }
  return space;
}

Shape extent_of(hid_t space) {
  Sizes sizes = one_per_axis(space);
  checked(H5Sget_simple_extent_dims(space, sizes.data(), nullptr));
  Shape shape;
  for (const hsize_t size : sizes) {
    shape.push_back(static_cast<Index>(std::min<hsize_t>(size, std::numeric_limits<Index>::max())));
  }
  return shape;
}

Index selected_count(hid_t space) { return checked(H5Sget_select_npoints(space)); }

Hyperslab bounds_of(hid_t space) {
  if (H5Sget_select_type(space) == H5S_SEL_ALL) {
    return all_of(extent_of(space));
  }
  Sizes first = one_per_axis(space);
  Sizes last = first;
  checked(H5Sget_select_bounds(space, first.data(), last.data()));
  Hyperslab bounds{{first.begin(), first.end()}, {}};
  for (std::size_t axis = 0; axis < first.size(); ++axis) {
    bounds.count.push_back(static_cast<Index>(last[axis] - first[axis] + 1));
  }
  return bounds;
}

std::optional<Hyperslab> box_of(hid_t space) {
  const Index count = selected_count(space);
  if (count == 0) {
    return std::nullopt;
  }
  Hyperslab bounds = bounds_of(space);
  return volume(bounds.count) == count ? std::optional(std::move(bounds)) : std::nullopt;
}

// Boxes are paired here. HDF5 1.10.8 reads a few bytes past its own arrays when it pairs them, which would stop a
// program under AddressSanitizer at every ordinary dataset.
Handle partners(hid_t from, hid_t to, hid_t wanted) {
  const std::optional<Hyperslab> source = box_of(from);
  const std::optional<Hyperslab> target = box_of(to);
  const std::optional<Hyperslab> chosen = box_of(wanted);
  if (!source || !target || !chosen || source->count != target->count || !overlap(*source, *chosen)) {
#if H5_VERSION_GE(1, 10, 7)
    return Handle(H5Sselect_project_intersection(from, to, wanted));
#else
    return partners_by_runs(from, to, wanted);
#endif
  }
  Hyperslab moved = intersection(*source, *chosen);
  for (std::size_t axis = 0; axis < moved.start.size(); ++axis) {
    moved.start[axis] += target->start[axis] - source->start[axis];
  }
  return select_slab(extent_of(to), moved);
}

std::optional<RegularSelection> RegularSelection::of(hid_t space) {
  if (H5Sget_select_type(space) == H5S_SEL_ALL) {
    return box_selection(all_of(extent_of(space)));
  }
  if (H5Sget_select_type(space) != H5S_SEL_HYPERSLABS || checked(H5Sis_regular_hyperslab(space)) == 0) {
    return std::nullopt;
  }
  const Sizes sizes = one_per_axis(space);
  RegularSelection found{sizes, sizes, sizes, sizes};
  checked(
      H5Sget_regular_hyperslab(space, found.start.data(), found.stride.data(), found.count.data(), found.block.data()));
  return found;
}

void RegularSelection::apply(hid_t space, H5S_seloper_t operation) const {
  checked(H5Sselect_hyperslab(space, operation, start.data(), stride.data(), count.data(), block.data()));
}

std::string encode_dataspace(hid_t space) {
  std::size_t size = 0;
  const auto encode = [&](void* bytes) {
#if H5_VERSION_GE(1, 12, 0)
    checked(H5Sencode2(space, bytes, &size, H5P_DEFAULT));
#else
    checked(H5Sencode(space, bytes, &size));
#endif
  };
  encode(nullptr);
  std::string bytes(size, '\0');
  encode(bytes.data());
  return bytes;
}

Handle decode_dataspace(const std::string& bytes) { return Handle(H5Sdecode(bytes.data())); }

}  // namespace dtfft::detail
