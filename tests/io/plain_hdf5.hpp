#pragma once

#include <complex>
#include <string>
#include <vector>

#include "io/hdf5/number_types.hpp"
#include "io/hdf5/selections.hpp"

// Makes and reads whole files on one rank, with HDF5's own calls, as other programs would.
namespace dtfft::test {

using detail::Handle;
using hdf5::Shape;
using Complex = std::complex<double>;

Handle create_file(const std::string& path);

/// Stores `values`, which lie in memory as `memory_type`, as `type`. With none, the dataset stays unwritten.
void add_dataset(hid_t file, const std::string& path, const Shape& shape, hid_t type, const void* values = nullptr,
                 hid_t memory_type = H5T_NATIVE_DOUBLE, hid_t creation = H5P_DEFAULT);

/// The creation properties of a chunked dataset.
Handle chunked(const Shape& chunk);

/// Stores numbers as an attribute of `type`, or a text as netCDF does.
void add_attribute(hid_t file, const std::string& path, const char* name, hid_t type,
                   const std::vector<long double>& values);
void add_attribute(hid_t file, const std::string& path, const char* name, const std::string& text);

/// Ties a variable's axes to the datasets that stand for netCDF's dimensions. An empty name ties none.
void name_dimensions(hid_t file, const char* variable, const std::vector<std::string>& names);

/// Gathers the mappings of a virtual dataset.
class VirtualLayout {
 public:
  /// With `endless`, the first axis is unlimited.
  explicit VirtualLayout(Shape shape, bool endless = false);

  /// Selects `count` runs of `block` planes, which begin `stride` apart. The count may be H5S_UNLIMITED.
  [[nodiscard]] Handle planes(hsize_t first, hsize_t block, hsize_t count = 1, hsize_t stride = 1) const;

  void map(hid_t in_virtual, const std::string& file, hid_t in_source, const std::string& dataset = "/u") const;
  void set_fill(double value) const;
  void add_to(hid_t file, const std::string& path, hid_t type = H5T_NATIVE_DOUBLE) const;

 private:
  [[nodiscard]] Handle space() const;

  Shape shape_;
  bool endless_;
  Handle creation_{H5Pcreate(H5P_DATASET_CREATE)};
};

struct Contents {
  Shape shape;
  bool complex = false;
  std::size_t element_bytes = 0;
  std::vector<Complex> values;
};

/// A real dataset, or a complex one with the members r and i.
Contents contents_of(const std::string& file, const std::string& path);

/// The names in a folder, sorted.
std::vector<std::string> names_in(const std::string& folder);

std::string bytes_of(const std::string& file);

}  // namespace dtfft::test
