#include "io/storage/source_files.hpp"

#include <filesystem>
#include <set>

#include "io/hdf5/catalog.hpp"
#include "io/hdf5/files.hpp"
#include "io/storage/raw_files.hpp"
#include "io/storage/virtual_dataset.hpp"

namespace dtfft::detail {
namespace {

class SourceSearch {
 public:
  explicit SourceSearch(hid_t file) {
    checked(H5Pset_elink_cb(link_access_, note_link, this));
    note(file_name(file));
    for_each_dataset(file, link_access_, [&](const std::string& /*path*/, const Handle& dataset) {
      if (dataset.is_open()) {
        follow(dataset);
      }
    });
  }

  [[nodiscard]] std::vector<std::string> paths() const { return {paths_.begin(), paths_.end()}; }

 private:
  /// HDF5 calls this at every external link on the way to an object.
  static herr_t note_link(const char* from_file, const char* /*group*/, const char* to_file, const char* /*object*/,
                          unsigned* /*flags*/, hid_t /*file_access*/, void* search) {
    static_cast<SourceSearch*>(search)->note(from_file);
    static_cast<SourceSearch*>(search)->note(locate_file(to_file, from_file, "HDF5_EXT_PREFIX"));
    return 0;
  }

  void note(const std::optional<std::string>& path) {
    if (!path) {
      return;
    }
    std::error_code error;
    if (const std::string real = std::filesystem::canonical(*path, error); !error) {
      paths_.insert(real);
    }
  }

  void follow(hid_t dataset) {
    if (!followed_.insert(object_identity(dataset)).second) {
      return;
    }
    note(file_name(dataset));
    for (const RawFile& raw : raw_files(dataset)) {
      note(raw.path);
    }
    if (is_virtual(dataset)) {
      for_each_mapping(dataset, [&](const Mapping& mapping) {
        note(locate_source(dataset, mapping));
        if (const Handle source = source_if_there(dataset, mapping, link_access_); source.is_open()) {
          follow(source);
        }
      });
    }
  }

  Handle link_access_{H5Pcreate(H5P_LINK_ACCESS)};
  std::set<std::string> followed_;
  std::set<std::string> paths_;
};

}  // namespace

std::vector<std::string> source_files(hid_t file) { return SourceSearch(file).paths(); }

}  // namespace dtfft::detail
