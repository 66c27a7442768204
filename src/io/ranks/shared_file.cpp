#include "io/ranks/shared_file.hpp"

#include <fmt/format.h>

#include <utility>

#include "io/hdf5/attributes.hpp"

namespace dtfft::detail {

SharedFile::SharedFile(const Communicator& comm, std::string name) : comm_(comm), name_(std::move(name)) {
  agree_on(comm, "file name", name_);
  std::string failure;
  file_step(comm, task(), [&] {
    try {
      file_ = open_file(name_);
      version_ = version_of(file_);
    } catch (const FileFailure& reason) {
      failure = reason.what();
    }
  });
  const std::string able_host = comm.first_nonempty(failure.empty() ? host_name() : "");
  file_step(comm, task(), [&] {
    if (!failure.empty()) {
      throw FileFailure(able_host.empty() ? failure
                                          : fmt::format("on the host {} (rank {}), {}. The host {} can read it. Put it "
                                                        "on a file system that all ranks share",
                                                        host_name(), comm.rank(), failure, able_host));
    }
  });
  if (from_first_rank(comm, version_) != version_) {
    file_ = {};
  }
  first_rank_step(comm, task(), [&] { check_format_version(file_); });
}

std::string SharedFile::task() const { return fmt::format("read '{}'", name_); }

std::string SharedFile::task_on(const std::string& path) const { return fmt::format("read {} in '{}'", path, name_); }

void SharedFile::check_unchanged(const std::string& task) const {
  first_rank_step(comm_, task, [&] { expect_unchanged(name_, version_, version_of(file_)); });
}

}  // namespace dtfft::detail
