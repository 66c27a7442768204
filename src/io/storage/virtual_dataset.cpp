#include "io/storage/virtual_dataset.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "io/hdf5/files.hpp"
#include "io/hdf5/selections.hpp"

namespace dtfft::detail {
namespace {

/// HDF5 ends a numbered series of sources at the first that is missing. One that goes on within this many has a hole.
constexpr Index longest_hole = 100;

/// Counts the virtual datasets that are being followed, one within another.
class NestingGuard {
 public:
  NestingGuard() {
    constexpr int deepest = 16;
    if (depth == deepest) {
      throw FileFailure("it is a virtual dataset whose sources lead back to itself");
    }
    ++depth;
  }
  NestingGuard(const NestingGuard&) = delete;
  NestingGuard& operator=(const NestingGuard&) = delete;
  ~NestingGuard() { --depth; }

 private:
  static inline thread_local int depth = 0;
};

/// A selection that goes on without end along one axis, in runs of `block` slices that begin `stride` apart.
struct Endless {
  RegularSelection selection;
  std::size_t axis = 0;
  Index start = 0;
  Index stride = 1;
  Index block = 1;

  static std::optional<Endless> of(hid_t space) {
    const std::optional<RegularSelection> regular = RegularSelection::of(space);
    for (std::size_t axis = 0; regular && axis < regular->start.size(); ++axis) {
      const auto first = static_cast<Index>(regular->start[axis]);
      if (regular->block[axis] == H5S_UNLIMITED) {
        return Endless{*regular, axis, first};
      }
      if (regular->count[axis] == H5S_UNLIMITED) {
        return Endless{*regular, axis, first, static_cast<Index>(regular->stride[axis]),
                       static_cast<Index>(regular->block[axis])};
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] Index slices_within(const Shape& shape) const {
    const Index length = axis < shape.size() ? std::max<Index>(shape[axis] - start, 0) : 0;
    return length / stride * block + std::min(length % stride, block);
  }

  /// The length that the axis needs to hold so many slices, at least one.
  [[nodiscard]] Index length_for(Index slices) const {
    return start + (slices - 1) / block * stride + (slices - 1) % block + 1;
  }

  /// Selects `slices` slices, from the run number `run` on.
  void select(hid_t space, Index run, Index slices) const {
    const Index whole_runs = slices / block;
    checked(H5Sselect_none(space));
    add_runs(space, run, whole_runs, block);
    add_runs(space, run + whole_runs, 1, slices % block);
  }

  void add_runs(hid_t space, Index first, Index count, Index length) const {
    if (count * length > 0) {
      RegularSelection runs = selection;
      runs.start[axis] = start + first * stride;
      runs.stride[axis] = stride;
      runs.count[axis] = count;
      runs.block[axis] = length;
      runs.apply(space, H5S_SELECT_OR);
    }
  }
};

/// In the name of a source, %b stands for its number in a series, and %% for %.
std::string spelled_out(const std::string& pattern, Index number) {
  std::string name;
  for (std::size_t i = 0; i < pattern.size(); ++i) {
    if (pattern[i] == '%' && i + 1 < pattern.size()) {
      name += pattern[++i] == 'b' ? std::to_string(number) : "%";
    } else {
      name += pattern[i];
    }
  }
  return name;
}

bool is_numbered(const std::string& pattern) { return spelled_out(pattern, 0) != spelled_out(pattern, 1); }

/// A mapping as it is stored. It may stand for a numbered series of sources.
struct StoredMapping {
  StoredMapping(hid_t creation, std::size_t index)
      : file(fetch_text([&](char* s, std::size_t n) { return H5Pget_virtual_filename(creation, index, s, n); })),
        dataset(fetch_text([&](char* s, std::size_t n) { return H5Pget_virtual_dsetname(creation, index, s, n); })),
        in_virtual(H5Pget_virtual_vspace(creation, index)),
        in_source(H5Pget_virtual_srcspace(creation, index)) {}

  [[nodiscard]] Mapping numbered(Index number) const {
    return {spelled_out(file, number), spelled_out(dataset, number), Handle(H5Scopy(in_virtual)),
            Handle(H5Scopy(in_source))};
  }

  std::string file;
  std::string dataset;
  Handle in_virtual;
  Handle in_source;
};

void for_each_stored(hid_t dataset, const std::function<void(const StoredMapping&)>& visit) {
  const NestingGuard guard;
  const Handle creation(H5Dget_create_plist(dataset));
  std::size_t count = 0;
  checked(H5Pget_virtual_count(creation, &count));
  for (std::size_t index = 0; index < count; ++index) {
    visit(StoredMapping(creation, index));
  }
}

/// A file of a series counts even if it cannot be opened.
bool series_has(hid_t dataset, const StoredMapping& stored, Index number) {
  if (is_numbered(stored.dataset)) {
    return source_if_there(dataset, stored.numbered(number)).is_open();
  }
  return is_numbered(stored.file) && locate_source(dataset, stored.numbered(number));
}

/// How many slices the sources of an endless mapping hold. A source that cannot be opened counts as holding some, so
/// that reading comes upon it and says why.
Index slices_held(hid_t dataset, const StoredMapping& stored, const Endless& in_virtual) {
  if (const std::optional<Endless> in_source = Endless::of(stored.in_source)) {
    const Handle source = source_if_there(dataset, stored.numbered(0));
    return source.is_open() ? in_source->slices_within(dataset_shape(source)) : 1;
  }
  Index sources = 1;
  for (Index number = 1; number <= sources + longest_hole; ++number) {
    if (series_has(dataset, stored, number)) {
      sources = number + 1;
    }
  }
  return sources * in_virtual.block;
}

Shape virtual_shape(hid_t dataset) {
  std::optional<Shape> shape;
  Shape mapped;  // How far the mappings reach.
  std::vector<std::size_t> endless_axes;
  for_each_stored(dataset, [&](const StoredMapping& stored) {
    shape = extent_of(stored.in_virtual);
    mapped.resize(shape->size());
    if (const std::optional<Endless> endless = Endless::of(stored.in_virtual)) {
      const Index slices = slices_held(dataset, stored, *endless);
      mapped[endless->axis] = std::max(mapped[endless->axis], slices == 0 ? 0 : endless->length_for(slices));
      endless_axes.push_back(endless->axis);
    } else if (selected_count(stored.in_virtual) > 0) {
      const Hyperslab bounds = bounds_of(stored.in_virtual);
      for (std::size_t axis = 0; axis < mapped.size(); ++axis) {
        mapped[axis] = std::max(mapped[axis], bounds.end(axis));
      }
    }
  });
  for (const std::size_t axis : endless_axes) {
    (*shape)[axis] = mapped[axis];
  }
  return shape ? *shape : extent_of(Handle(H5Dget_space(dataset)));
}

}  // namespace

bool is_virtual(hid_t dataset) { return H5Pget_layout(Handle(H5Dget_create_plist(dataset))) == H5D_VIRTUAL; }

Shape dataset_shape(hid_t dataset) {
  return is_virtual(dataset) ? virtual_shape(dataset) : extent_of(Handle(H5Dget_space(dataset)));
}

std::string Mapping::name() const { return fmt::format("{} in '{}'", dataset, file); }

void for_each_mapping(hid_t dataset, const std::function<void(Mapping&)>& visit) {
  const Shape shape = dataset_shape(dataset);
  const Handle extent = make_dataspace(shape);
  for_each_stored(dataset, [&](const StoredMapping& stored) {
    const std::optional<Endless> in_virtual = Endless::of(stored.in_virtual);
    const std::optional<Endless> in_source = Endless::of(stored.in_source);
    const Index slices = in_virtual ? in_virtual->slices_within(shape) : 1;
    const Index slices_each = in_virtual && !in_source ? in_virtual->block : slices;
    for (Index number = 0; number * slices_each < slices; ++number) {
      Mapping mapping = stored.numbered(number);
      if (in_virtual) {
        in_virtual->select(mapping.in_virtual, number, slices_each);
      }
      if (in_source) {
        in_source->select(mapping.in_source, 0, slices_each);
      }
      checked(H5Sextent_copy(mapping.in_virtual, extent));
      visit(mapping);
    }
  });
}

std::optional<std::string> locate_source(hid_t dataset, const Mapping& mapping) {
  return mapping.file == "." ? file_name(dataset) : locate_file(mapping.file, file_name(dataset), "HDF5_VDS_PREFIX");
}

Handle open_source(hid_t dataset, const Mapping& mapping, hid_t link_access) {
  try {
    const std::optional<std::string> path = locate_source(dataset, mapping);
    if (!path) {
      throw FileFailure("there is no such file. Put it beside this one, or name its folder in HDF5_VDS_PREFIX");
    }
    const Handle file = mapping.file == "." ? Handle(H5Iget_file_id(dataset)) : open_file(*path);
    Handle source(H5Oopen(file, mapping.dataset.c_str(), link_access));
    if (H5Iget_type(source) != H5I_DATASET) {
      throw FileFailure("it is not a dataset");
    }
    return source;
  } catch (const FileFailure& failure) {
    throw FileFailure(
        fmt::format("it is a virtual dataset, and its source {} cannot be opened: {}", mapping.name(), failure.what()));
  }
}

Handle source_if_there(hid_t dataset, const Mapping& mapping, hid_t link_access) {
  try {
    return open_source(dataset, mapping, link_access);
  } catch (const FileFailure&) {
    return {};
  }
}

void fit_to_source(Mapping& mapping, hid_t source) {
  const Shape shape = dataset_shape(source);
  bool fits = true;
  if (H5Sget_select_type(mapping.in_source) == H5S_SEL_ALL) {
    mapping.in_source = make_dataspace(shape);
  } else {
    fits = extent_of(mapping.in_source).size() == shape.size() &&
           H5Sextent_copy(mapping.in_source, make_dataspace(shape)) >= 0 && H5Sselect_valid(mapping.in_source) > 0;
  }
  if (!fits || selected_count(mapping.in_source) != selected_count(mapping.in_virtual)) {
    throw FileFailure(
        fmt::format("it is a virtual dataset, and its source {} has the shape {}, which does not fit the {} elements "
                    "that are taken from it",
                    mapping.name(), shape_text(shape), selected_count(mapping.in_virtual)));
  }
}

}  // namespace dtfft::detail
