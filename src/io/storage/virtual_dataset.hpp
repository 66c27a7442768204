#pragma once

#include <functional>
#include <optional>
#include <string>

#include "io/hdf5/library.hpp"

// HDF5 keeps every source of a virtual dataset open, and takes fill values for one that it cannot open. So it is never
// asked to read such a dataset, or for its shape: the mappings are followed here.
namespace dtfft::detail {

bool is_virtual(hid_t dataset);

/// The shape of any dataset. An unlimited axis of a virtual one ends where its sources do.
Shape dataset_shape(hid_t dataset);

/// Some elements of a virtual dataset, and where they come from.
struct Mapping {
  std::string file;  ///< As the virtual dataset names it. "." is its own file.
  std::string dataset;
  Handle in_virtual;
  Handle in_source;  ///< Its extent means nothing until fit_to_source().

  /// "/u in 'part.h5'".
  [[nodiscard]] std::string name() const;
};

/// Visits the mappings with their names spelled out, and with unlimited selections ended at the dataset's shape.
void for_each_mapping(hid_t dataset, const std::function<void(Mapping&)>& visit);

/// The absolute path of a mapping's file.
std::optional<std::string> locate_source(hid_t dataset, const Mapping& mapping);

/// Opens the source of one of the mappings of `dataset`. A failure names it.
Handle open_source(hid_t dataset, const Mapping& mapping, hid_t link_access = H5P_DEFAULT);

/// The same, but holds nothing instead of failing.
Handle source_if_there(hid_t dataset, const Mapping& mapping, hid_t link_access = H5P_DEFAULT);

/// Gives the mapping's selection the source's extent. Throws if the source lacks some of those elements.
void fit_to_source(Mapping& mapping, hid_t source);

}  // namespace dtfft::detail
