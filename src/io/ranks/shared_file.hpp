#pragma once

#include <string>

#include "io/hdf5/files.hpp"
#include "io/ranks/broadcast.hpp"
#include "io/ranks/steps.hpp"

namespace dtfft::detail {

/// A file that the ranks have opened for reading. They may have got different versions of it, if it was being replaced,
/// so rank 0's counts: it answers all questions, and only the ranks that hold its version read values.
class SharedFile {
 public:
  /// Collective, as are the calls that take a task.
  SharedFile(const Communicator& comm, std::string name);

  [[nodiscard]] const Communicator& comm() const { return comm_; }
  [[nodiscard]] std::string task() const;
  [[nodiscard]] std::string task_on(const std::string& path) const;

  /// Holds nothing on a rank that got another version.
  [[nodiscard]] const Handle& file() const { return file_; }

  /// Throws on all ranks if the file was written to since it was opened.
  void check_unchanged(const std::string& task) const;

  /// What `find` gives on rank 0.
  template <class Find>
  auto ask(const std::string& task, const Find& find) const {
    check_unchanged(task);
    decltype(find()) answer{};
    first_rank_step(comm_, task, [&] { answer = find(); });
    return from_first_rank(comm_, answer);
  }

 private:
  const Communicator& comm_;
  std::string name_;
  Handle file_;  ///< Stays open, so that all calls see one file although a newer one may take its name.
  FileVersion version_;
};

}  // namespace dtfft::detail
