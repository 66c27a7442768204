#pragma once

#include <string>
#include <vector>

#include "io/hdf5/files.hpp"
#include "io/hdf5/hyperslabs.hpp"

// Where the elements of a dataset are stored. One rank finds that out, and tells the others.
namespace dtfft::detail {

/// A dataset that stores elements, or a raw file.
struct Source {
  std::string file;     ///< Empty for the file of the dataset that is read.
  std::string dataset;  ///< Empty for that dataset itself.
  FileVersion version;

  friend bool operator==(const Source&, const Source&) = default;
};

/// Some elements of the dataset that is read. They come from one source, or all have a virtual dataset's fill value.
struct DatasetPart {
  Hyperslab bounds;
  std::string in_whole;  ///< An encoded dataspace, as is `in_source`.
  Source source{};
  std::string in_source{};
  std::string fill{};  ///< The bytes of one element as it is read, if there is no source.
};

struct Storage {
  std::vector<DatasetPart> parts;  ///< Where they overlap, the later one counts.
  std::vector<ChunkGrid> chunks;
  std::vector<Source> raw_files;
};

/// Follows a dataset to all that stores it, and throws if any of that cannot be reached. The dataset lies at the start
/// of a whole of this shape, and its numbers will be read as `real`.
Storage survey_storage(const Handle& dataset, const Shape& whole, hid_t real);

/// Empty unless the dataset is chunked.
Shape chunk_shape(hid_t dataset);

}  // namespace dtfft::detail
