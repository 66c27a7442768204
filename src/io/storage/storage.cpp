#include "io/storage/storage.hpp"

#include <fmt/format.h>

#include <array>
#include <optional>
#include <utility>

#include "io/hdf5/number_types.hpp"
#include "io/hdf5/selections.hpp"
#include "io/storage/box_mappings.hpp"
#include "io/storage/raw_files.hpp"
#include "io/storage/virtual_dataset.hpp"

namespace dtfft::detail {
namespace {

/// HDF5 reads a whole chunk if it has a filter, or if it fits the cache.
bool chunks_are_divisible(hid_t dataset) {
  const auto element_bytes = static_cast<Index>(H5Tget_size(Handle(H5Dget_type(dataset))));
  return H5Pget_nfilters(Handle(H5Dget_create_plist(dataset))) == 0 &&
         volume(chunk_shape(dataset)) * element_bytes > block_bytes;
}

std::string fill_value_bytes(hid_t dataset, hid_t real) {
  const Handle type = memory_type(Handle(H5Dget_type(dataset)), real);
  const Handle creation(H5Dget_create_plist(dataset));
  std::string bytes(H5Tget_size(type), '\0');
  H5D_fill_value_t state = H5D_FILL_VALUE_UNDEFINED;
  checked(H5Pfill_value_defined(creation, &state));
  if (state == H5D_FILL_VALUE_USER_DEFINED) {
    checked(H5Pget_fill_value(creation, type, bytes.data()));
  }
  return bytes;
}

class Survey {
 public:
  explicit Survey(hid_t real) : real_(real) {}

  void add(const Source& source, const Handle& dataset, Pairing pairing) {
    if (is_virtual(dataset)) {
      add_virtual(source, dataset, pairing);
    } else if (!latest_ || latest_->source != source || !join(latest_->pairing, pairing)) {
      finish_latest();
      add_raw_files(dataset);
      latest_ = {source, std::move(pairing), dataset.share()};
    }
  }

  Storage finish() && {
    finish_latest();
    return std::move(storage_);
  }

 private:
  void add_virtual(const Source& own, hid_t dataset, const Pairing& pairing) {
    finish_latest();
    storage_.parts.push_back({.bounds = bounds_of(pairing.in_whole),
                              .in_whole = encode_dataspace(pairing.in_whole),
                              .fill = fill_value_bytes(dataset, real_)});
    const bool complex = is_complex_type(Handle(H5Dget_type(dataset)));
    for_each_mapping(dataset, [&](Mapping& mapping) {
      if (selected_count(mapping.in_virtual) == 0) {
        return;
      }
      Handle in_whole = partners(pairing.in_source, pairing.in_whole, mapping.in_virtual);
      if (selected_count(in_whole) == 0) {
        return;
      }
      const Handle source = open_source(dataset, mapping);
      if (is_complex_type(Handle(H5Dget_type(source))) != complex) {
        throw FileFailure(fmt::format("it is a virtual dataset of {} numbers, but its source {} is not",
                                      complex ? "complex" : "real", mapping.name()));
      }
      fit_to_source(mapping, source);
      const std::string file = mapping.file == "." ? own.file : locate_source(dataset, mapping).value_or(mapping.file);
      add({file, mapping.dataset, version_of(source)}, source,
          {std::move(in_whole), partners(mapping.in_virtual, mapping.in_source, pairing.in_source)});
    });
  }

  void add_raw_files(hid_t dataset) {
    for (const RawFile& raw : raw_files(dataset)) {
      const FileVersion version = version_at(raw.path);
      if (version.bytes < raw.needed_bytes) {
        throw FileFailure(fmt::format(
            "its values are stored in '{}', which needs {} bytes, but {}", raw.path, raw.needed_bytes,
            version == FileVersion{} ? "there is no such file. Run in its folder, or name that in HDF5_EXTFILE_PREFIX"
                                     : fmt::format("it has only {}. Copy or write it again", version.bytes)));
      }
      storage_.raw_files.push_back({raw.path, "", version});
    }
  }

  void finish_latest() {
    if (!latest_) {
      return;
    }
    const auto& [source, pairing, dataset] = *latest_;
    storage_.parts.push_back({.bounds = bounds_of(pairing.in_whole),
                              .in_whole = encode_dataspace(pairing.in_whole),
                              .source = source,
                              .in_source = encode_dataspace(pairing.in_source)});
    if (std::optional<ChunkGrid> grid = placed_chunks(pairing, chunk_shape(dataset))) {
      grid->divisible = chunks_are_divisible(dataset);
      storage_.chunks.push_back(std::move(*grid));
    }
    latest_.reset();
  }

  /// A part that the next mapping may continue: a source that is mapped frame by frame becomes one part.
  struct OpenPart {
    Source source;
    Pairing pairing;
    Handle dataset;
  };

  hid_t real_;
  Storage storage_;
  std::optional<OpenPart> latest_;
};

}  // namespace

Storage survey_storage(const Handle& dataset, const Shape& whole, hid_t real) {
  const Shape shape = dataset_shape(dataset);
  Survey survey(real);
  if (volume(shape) > 0) {
    survey.add({"", "", version_of(dataset)}, dataset, {select_slab(whole, all_of(shape)), make_dataspace(shape)});
  }
  return std::move(survey).finish();
}

Shape chunk_shape(hid_t dataset) {
  const Handle creation(H5Dget_create_plist(dataset));
  if (H5Pget_layout(creation) != H5D_CHUNKED) {
    return {};
  }
  std::array<hsize_t, H5S_MAX_RANK> sizes{};
  const int axes = checked(H5Pget_chunk(creation, H5S_MAX_RANK, sizes.data()));
  return {sizes.begin(), sizes.begin() + axes};
}

}  // namespace dtfft::detail
