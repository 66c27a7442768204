#pragma once

#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "runtime/agreement/agreement.hpp"
#include "runtime/host/fork_watch.hpp"
#include "runtime/mpi/communicators.hpp"

namespace dtfft::detail {

/// The ranks of a Reader or a Writer. They agree on each call before anything blocks. A rank that leaves votes in
/// advance and does not wait, so a file can be closed on any rank at any time, and the others hear of it.
class FileCalls {
 public:
  /// `owner` is for messages: "Reader" or "Writer". Collective.
  FileCalls(MPI_Comm ranks, const char* owner);
  FileCalls(const FileCalls&) = delete;
  FileCalls& operator=(const FileCalls&) = delete;
  ~FileCalls();

  [[nodiscard]] const Communicator& comm() const { return comm_; }

  /// Throws on all ranks if one has left, if `check` throws on one, or if they begin different calls. Collective.
  void begin(
      const std::string& call, const std::function<void()>& check = [] {});

  /// The call in which a rank can refuse in the place of any other.
  void agree(const std::optional<Error>& refusal);

  /// Fails the next call of the other ranks, and all further ones of this rank. Only the first cause counts.
  void leave(const Error& cause) noexcept;

 private:
  const char* owner_;
  Communicator comm_;
  Communicators ranks_{comm_, Device::cpu};
  std::unique_ptr<Agreement> agreement_;
  std::optional<Error> end_;  ///< Why this rank has left.
  ForkWatch fork_watch_;
  int exceptions_at_start_ = std::uncaught_exceptions();
};

}  // namespace dtfft::detail
