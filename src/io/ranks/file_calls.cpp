#include "io/ranks/file_calls.hpp"

#include <fmt/format.h>

#include <thread>

#include "support/fail.hpp"

namespace dtfft::detail {

FileCalls::FileCalls(MPI_Comm ranks, const char* owner)
    : owner_(owner), comm_(ranks), agreement_(std::make_unique<Agreement>(ranks_, owner)) {}

FileCalls::~FileCalls() {
  if (fork_watch_.is_in_child()) {
    [[maybe_unused]] const Agreement* const parents = agreement_.release();  // Destroying it would cast a vote.
  } else if (std::uncaught_exceptions() > exceptions_at_start_) {
    leave({ErrorCode::invalid_state, "an exception has made it leave the file."});
  }
}

void FileCalls::begin(const std::string& call, const std::function<void()>& check) {
  if (end_) {
    fail(ErrorCode::invalid_state, "this {} takes no more calls, since one has failed: {}", owner_, end_->what());
  }
  if (fork_watch_.is_in_child()) {
    fail(ErrorCode::invalid_state, "a forked process cannot use its parent's {}. Open the file again.", owner_);
  }
  const std::string name = fmt::format("{}::{}", owner_, call);
  const Agreement::Round round = agreement_->vote([&] {
    check();
    return std::string_view(name);
  });
  while (!agreement_->is_counted(round)) {
    comm_.make_progress();
    std::this_thread::yield();
  }
  if (const std::optional<Error>& failure = agreement_->failure_of(round)) {
    throw Error(*failure);
  }
}

void FileCalls::agree(const std::optional<Error>& refusal) {
  begin("agree", [&] {
    if (refusal) {
      throw Error(*refusal);
    }
  });
}

void FileCalls::leave(const Error& cause) noexcept {
  if (end_ || fork_watch_.is_in_child() || !mpi_is_active()) {
    return;
  }
  end_ = cause;
  try {
    agreement_->vote_against(cause);
  } catch (const Error&) {  // Where MPI has failed, there is no telling the others.
  }
  agreement_.reset();
}

}  // namespace dtfft::detail
