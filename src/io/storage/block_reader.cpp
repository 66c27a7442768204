#include "io/storage/block_reader.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "io/hdf5/number_types.hpp"
#include "io/hdf5/selections.hpp"

namespace dtfft::detail {
namespace {

/// HDF5 takes some kilobytes for each chunk that a call touches, however small the chunk.
constexpr Index most_chunks_per_call = 256;

/// Throws if the dataset went through a filter that this HDF5 lacks.
void check_filters(hid_t dataset) {
  const Handle creation(H5Dget_create_plist(dataset));
  for (int i = 0; i < H5Pget_nfilters(creation); ++i) {
    std::array<char, 128> name{};
    const H5Z_filter_t id =
        checked(H5Pget_filter2(creation, i, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr));
    if (H5Zfilter_avail(id) <= 0) {
      throw FileFailure(
          fmt::format("it needs the compression filter '{}' (number {}), which this HDF5 lacks. Set "
                      "HDF5_PLUGIN_PATH to a folder with that plug-in, or save the data with gzip",
                      name[0] == '\0' ? "unnamed" : name.data(), id));
    }
  }
}

/// Boxes that cover a selection, each of which one call can read.
std::vector<Hyperslab> calls_for(hid_t selection, const Shape& chunk) {
  const Hyperslab bounds = bounds_of(selection);
  if (chunk.empty()) {
    return {bounds};
  }
  const ChunkGrid grid{.box = bounds, .origin = Shape(chunk.size(), 0), .period = chunk, .reach = chunk};
  const Index from_each_chunk = volume(intersection(all_of(chunk), all_of(bounds.count)).count);
  return cut(bounds, {grid}, most_chunks_per_call * from_each_chunk);
}

void read_selection(hid_t dataset, hid_t in_file, hid_t real, hid_t in_memory, std::byte* values) {
  const Handle type = memory_type(Handle(H5Dget_type(dataset)), real);
  try {
    for (const Hyperslab& box : calls_for(in_file, chunk_shape(dataset))) {
      const Handle wanted = select_slab(extent_of(in_file), box);
      checked(H5Dread(dataset, type, partners(in_file, in_memory, wanted), partners(in_file, in_file, wanted),
                      H5P_DEFAULT, values));
    }
  } catch (const FileFailure&) {
    check_filters(dataset);  // Only now: a chunk may have skipped a filter that the dataset lists.
    throw;
  }
}

void fill_selection(const std::string& element, hid_t in_memory, std::byte* values) {
  const Handle bytes(H5Tcreate(H5T_OPAQUE, element.size()));
  checked(H5Dfill(element.data(), bytes, values, bytes, in_memory));
}

}  // namespace

BlockReader::BlockReader(Handle dataset, const Storage& storage, Shape whole, hid_t real)
    : storage_(storage), whole_(std::move(whole)), real_(real), dataset_(std::move(dataset)) {}

void BlockReader::read(const Hyperslab& block, std::byte* values) {
  const Handle wanted = select_slab(whole_, block);
  const Handle dense = make_dataspace(block.count);
  for (const DatasetPart& part : storage_.parts) {
    if (!overlap(part.bounds, block)) {
      continue;
    }
    const Handle in_whole = decode_dataspace(part.in_whole);
    const Handle in_memory = partners(wanted, dense, in_whole);
    if (selected_count(in_memory) == 0) {
      continue;
    }
    if (!part.fill.empty()) {
      fill_selection(part.fill, in_memory, values);
      continue;
    }
    try {
      open(part.source);
      read_selection(open_dataset_, partners(in_whole, decode_dataspace(part.in_source), wanted), real_, in_memory,
                     values);
      expect_unchanged(file_name(open_dataset_), part.source.version, version_of(open_dataset_));
    } catch (const FileFailure& failure) {
      if (part.source.file.empty()) {
        throw;
      }
      throw FileFailure(fmt::format("it is a virtual dataset, and the host {} cannot read its source {} in '{}': {}",
                                    host_name(), part.source.dataset, part.source.file, failure.what()));
    }
  }
}

void BlockReader::open(const Source& source) {
  if (open_source_ != nullptr && *open_source_ == source) {
    return;
  }
  if (source.dataset.empty()) {
    open_dataset_ = dataset_.share();
  } else {
    const Handle file = source.file.empty() ? Handle(H5Iget_file_id(dataset_)) : open_file(source.file);
    open_dataset_ = Handle(H5Dopen2(file, source.dataset.c_str(), H5P_DEFAULT));
  }
  open_source_ = &source;
}

}  // namespace dtfft::detail
