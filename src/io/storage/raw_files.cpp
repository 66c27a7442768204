#include "io/storage/raw_files.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <filesystem>

namespace dtfft::detail {
namespace {

/// The type of the offset differs between versions of HDF5.
template <class Offset>
Offset offset_type(herr_t (*)(hid_t, unsigned, std::size_t, char*, Offset*, hsize_t*));

}  // namespace

std::vector<RawFile> raw_files(hid_t dataset) {
  const Handle creation(H5Dget_create_plist(dataset));
  const int count = checked(H5Pget_external_count(creation));
  if (count == 0) {
    return {};
  }
  const Handle access(H5Dget_access_plist(dataset));
  const std::filesystem::path folder =
      fetch_text([&](char* text, std::size_t size) { return H5Pget_efile_prefix(access, text, size); });
  hsize_t rest =
      checked(H5Sget_simple_extent_npoints(Handle(H5Dget_space(dataset)))) * H5Tget_size(Handle(H5Dget_type(dataset)));
  std::vector<RawFile> files;
  for (int index = 0; index < count && rest > 0; ++index) {
    std::array<char, PATH_MAX> name{};
    decltype(offset_type(H5Pget_external)) offset = 0;
    hsize_t bytes = 0;
    checked(H5Pget_external(creation, index, name.size() - 1, name.data(), &offset, &bytes));
    bytes = std::min(bytes, rest);
    rest -= bytes;
    files.push_back({folder / name.data(), offset + static_cast<Index>(bytes)});
  }
  return files;
}

}  // namespace dtfft::detail
