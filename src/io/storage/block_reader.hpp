#pragma once

#include <cstddef>

#include "io/storage/storage.hpp"

namespace dtfft::detail {

/// Reads blocks of a dataset from its Storage, with one source open at a time.
class BlockReader {
 public:
  /// `whole` and `real` are as for survey_storage(). The storage must outlive this object.
  BlockReader(Handle dataset, const Storage& storage, Shape whole, hid_t real);

  /// Leaves alone the values that nothing stores. Throws if a source is no longer the one that was surveyed.
  void read(const Hyperslab& block, std::byte* values);

 private:
  void open(const Source& source);

  const Storage& storage_;
  Shape whole_;
  hid_t real_;
  Handle dataset_;
  Handle open_dataset_;
  const Source* open_source_ = nullptr;
};

}  // namespace dtfft::detail
