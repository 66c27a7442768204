#include "io/ranks/steps.hpp"

#include "io/hdf5/library.hpp"
#include "runtime/hooks.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {

void file_step(const Communicator& comm, std::string_view task, const std::function<void()>& work) {
  const Quiet quiet;
  // Apart from the work, which may itself be collective.
  comm.together([&] { fault_point(task, ErrorCode::io); });
  comm.together([&] {
    try {
      work();
    } catch (const FileFailure& failure) {
      fail(ErrorCode::io, "cannot {}: {}.", task, failure.what());
    }
  });
}

void first_rank_step(const Communicator& comm, std::string_view task, const std::function<void()>& work) {
  file_step(comm, task, [&] {
    if (comm.rank() == 0) {
      work();
    }
  });
}

void agree_on(const Communicator& comm, std::string_view what, const std::string& value) {
  const std::string first = comm.broadcast(value);
  comm.together([&] {
    if (value != first) {
      fail(ErrorCode::mismatch, "the ranks disagree on the {}: rank 0 gave '{}', and rank {} gave '{}'.", what, first,
           comm.rank(), value);
    }
  });
}

}  // namespace dtfft::detail
