#include "io/plain_hdf5.hpp"

#include <dirent.h>

#include <algorithm>
#include <fstream>
#include <iterator>
#include <memory>
#include <utility>

namespace dtfft::test {

using detail::checked;

Handle create_file(const std::string& path) {
  return Handle(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT));
}

void add_dataset(hid_t file, const std::string& path, const Shape& shape, hid_t type, const void* values,
                 hid_t memory_type, hid_t creation) {
  const Handle linking(H5Pcreate(H5P_LINK_CREATE));
  checked(H5Pset_create_intermediate_group(linking, 1));
  const Handle dataset(
      H5Dcreate2(file, path.c_str(), type, detail::make_dataspace(shape), linking, creation, H5P_DEFAULT));
  if (values != nullptr) {
    checked(H5Dwrite(dataset, memory_type, H5S_ALL, H5S_ALL, H5P_DEFAULT, values));
  }
}

Handle chunked(const Shape& chunk) {
  const std::vector<hsize_t> sizes(chunk.begin(), chunk.end());
  Handle creation(H5Pcreate(H5P_DATASET_CREATE));
  checked(H5Pset_chunk(creation, static_cast<int>(sizes.size()), sizes.data()));
  return creation;
}

void add_attribute(hid_t file, const std::string& path, const char* name, hid_t type,
                   const std::vector<long double>& values) {
  const Handle attribute(H5Acreate_by_name(file, path.c_str(), name, type, detail::make_dataspace({std::ssize(values)}),
                                           H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute, H5T_NATIVE_LDOUBLE, values.data()));
}

void add_attribute(hid_t file, const std::string& path, const char* name, const std::string& text) {
  const Handle type(H5Tcopy(H5T_C_S1));
  checked(H5Tset_size(type, text.size()));
  const Handle attribute(H5Acreate_by_name(file, path.c_str(), name, type, detail::make_dataspace({}), H5P_DEFAULT,
                                           H5P_DEFAULT, H5P_DEFAULT));
  checked(H5Awrite(attribute, type, text.data()));
}

void name_dimensions(hid_t file, const char* variable, const std::vector<std::string>& names) {
  std::vector<hobj_ref_t> references(names.size());
  std::vector<hvl_t> scales(names.size());
  for (std::size_t axis = 0; axis < names.size(); ++axis) {
    if (!names[axis].empty()) {
      H5Rcreate(&references[axis], file, names[axis].c_str(), H5R_OBJECT, -1);
      scales[axis] = {1, &references[axis]};
    }
  }
  const Handle type(H5Tvlen_create(H5T_STD_REF_OBJ));
  const Handle attribute(H5Acreate_by_name(file, variable, "DIMENSION_LIST", type,
                                           detail::make_dataspace({std::ssize(names)}), H5P_DEFAULT, H5P_DEFAULT,
                                           H5P_DEFAULT));
  H5Awrite(attribute, type, scales.data());
}

VirtualLayout::VirtualLayout(Shape shape, bool endless) : shape_(std::move(shape)), endless_(endless) {}

Handle VirtualLayout::space() const {
  const std::vector<hsize_t> sizes(shape_.begin(), shape_.end());
  std::vector<hsize_t> limits = sizes;
  limits[0] = endless_ ? H5S_UNLIMITED : limits[0];
  return Handle(H5Screate_simple(static_cast<int>(sizes.size()), sizes.data(), limits.data()));
}

Handle VirtualLayout::planes(hsize_t first, hsize_t block, hsize_t count, hsize_t stride) const {
  Handle selected = space();
  detail::RegularSelection runs = detail::RegularSelection::of(selected).value_or(detail::RegularSelection{});
  runs.start[0] = first;
  runs.stride[0] = stride;
  runs.count[0] = count;
  runs.block[0] = block;
  runs.apply(selected);
  return selected;
}

void VirtualLayout::map(hid_t in_virtual, const std::string& file, hid_t in_source, const std::string& dataset) const {
  checked(H5Pset_virtual(creation_, in_virtual, file.c_str(), dataset.c_str(), in_source));
}

void VirtualLayout::set_fill(double value) const { checked(H5Pset_fill_value(creation_, H5T_NATIVE_DOUBLE, &value)); }

void VirtualLayout::add_to(hid_t file, const std::string& path, hid_t type) const {
  Handle(H5Dcreate2(file, path.c_str(), type, space(), H5P_DEFAULT, creation_, H5P_DEFAULT)).close();
}

Contents contents_of(const std::string& file, const std::string& path) {
  const Handle opened(H5Fopen(file.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  const Handle dataset(H5Dopen2(opened, path.c_str(), H5P_DEFAULT));
  const Handle space(H5Dget_space(dataset));
  const Handle type(H5Dget_type(dataset));
  std::vector<hsize_t> sizes(H5Sget_simple_extent_ndims(space));
  H5Sget_simple_extent_dims(space, sizes.data(), nullptr);
  Contents contents{{sizes.begin(), sizes.end()},
                    H5Tget_class(type) == H5T_COMPOUND,
                    H5Tget_size(type),
                    std::vector<Complex>(H5Sget_simple_extent_npoints(space))};
  if (contents.complex) {
    const Handle pair = detail::complex_type(H5T_NATIVE_DOUBLE, "r", "i");
    checked(H5Dread(dataset, pair, H5S_ALL, H5S_ALL, H5P_DEFAULT, contents.values.data()));
  } else {
    std::vector<double> reals(contents.values.size());
    checked(H5Dread(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, reals.data()));
    contents.values.assign(reals.begin(), reals.end());
  }
  return contents;
}

std::vector<std::string> names_in(const std::string& folder) {
  std::vector<std::string> names;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  while (const dirent* entry = readdir(listing.get())) {
    if (const std::string name = entry->d_name; name != "." && name != "..") {
      names.push_back(name);
    }
  }
  std::sort(names.begin(), names.end());
  return names;
}

std::string bytes_of(const std::string& file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

}  // namespace dtfft::test
