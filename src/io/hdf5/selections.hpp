#pragma once

#include <optional>
#include <string>

#include "io/hdf5/hyperslabs.hpp"
#include "io/hdf5/library.hpp"

// HDF5's dataspaces: a shape, and a selection of its elements.
namespace dtfft::detail {

/// With all elements selected.
Handle make_dataspace(const Shape& shape);

Handle select_slab(const Shape& shape, const Hyperslab& slab);
Shape extent_of(hid_t space);
Index selected_count(hid_t space);

/// The smallest box around a selection that is not empty.
Hyperslab bounds_of(hid_t space);

/// Nothing unless the selection is one box that is not empty.
std::optional<Hyperslab> box_of(hid_t space);

/// `from` and `to` select equally many elements, which pair up in the order of the file. This selects those of `to`
/// whose partners lie in `wanted`.
Handle partners(hid_t from, hid_t to, hid_t wanted);

/// On each axis, `count` runs of `block` elements that begin `stride` apart. H5S_UNLIMITED may stand for a count or a
/// block.
struct RegularSelection {
  std::vector<hsize_t> start, stride, count, block;

  bool operator==(const RegularSelection&) const = default;

  /// Nothing if the selection has another form.
  static std::optional<RegularSelection> of(hid_t space);

  /// Replaces the selection of a dataspace, or combines with it.
  void apply(hid_t space, H5S_seloper_t operation = H5S_SELECT_SET) const;
};

/// A dataspace as bytes, which take less memory and can be sent.
std::string encode_dataspace(hid_t space);
Handle decode_dataspace(const std::string& bytes);

}  // namespace dtfft::detail
