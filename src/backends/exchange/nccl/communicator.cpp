#include "backends/exchange/nccl/communicator.hpp"

#include <chrono>
#include <map>
#include <thread>
#include <utility>

#include "backends/exchange/nccl/library_calls.hpp"
#include "backends/exchange/nccl/shutdown.hpp"
#include "runtime/hooks.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

/// For starting, and again for connecting. Both take longer the more ranks there are.
double seconds_allowed(int ranks) {
  const double pinned = test_hooks().nccl_seconds;
  return pinned >= 0 ? pinned : 60 + 0.05 * ranks;
}

void check_nccl(ncclResult_t status, const char* call) {
  if (status != ncclSuccess && status != ncclInProgress) {
    fail(ErrorCode::gpu, "{} failed: {}. NCCL_DEBUG=WARN tells more.", call, nccl_calls().error_text(status));
  }
}

/// The latest communicator that was made for the caller's. Only one thread at a time is ever here.
std::weak_ptr<NcclCommunicator>& latest_for(const Communicator& ranks) {
  static std::map<Index, std::weak_ptr<NcclCommunicator>> latest;
  std::erase_if(latest, [](const auto& entry) { return entry.second.expired(); });
  return latest[ranks.origin()];
}

}  // namespace

std::shared_ptr<NcclCommunicator> NcclCommunicator::shared(const Communicators& ranks) {
  std::shared_ptr<void>& kept = ranks.kept_while_planning[Backend::nccl];
  if (auto of_trials = std::static_pointer_cast<NcclCommunicator>(kept)) {
    if (!of_trials->failure_.empty()) {
      throw TransportUnavailable(of_trials->failure_);
    }
    return of_trials;
  }
  const bool may_share = !ranks.map.plans_may_overlap;
  auto earlier = may_share ? latest_for(ranks.all).lock() : nullptr;
  const bool serves =
      earlier && earlier->comm_ != nullptr && earlier->gpu_ == ranks.gpu && earlier->users_ != Users::one_plan_for_good;
  if (!ranks.all.any(!serves)) {  // Each rank destroys its plans when it likes.
    earlier->users_ = Users::several_plans;
    kept = earlier;
    return earlier;
  }
  auto fresh = std::make_shared<NcclCommunicator>(ranks.gpu);
  kept = fresh;
  fresh->start(ranks.all);
  if (may_share) {
    latest_for(ranks.all) = fresh;
  }
  return fresh;
}

std::shared_ptr<NcclCommunicator> NcclCommunicator::unshared(const Communicators& ranks) {
  auto fresh = std::make_shared<NcclCommunicator>(ranks.gpu);
  fresh->start(ranks.all);
  return fresh;
}

NcclCommunicator::~NcclCommunicator() {
  if (comm_ != nullptr) {
    end_in_background(comm_, gpu_, nccl_calls().destroy);
  }
}

bool NcclCommunicator::try_to_claim() {
  if (users_ == Users::one_plan) {
    users_ = Users::one_plan_for_good;
  }
  return users_ == Users::one_plan_for_good;
}

void NcclCommunicator::in_time(const Communicator& ranks, const char* what, const std::function<void()>& begin,
                               const std::function<bool()>& is_over) try {
  const double allowed = seconds_allowed(ranks.size());
  const double deadline = MPI_Wtime() + allowed;
  ranks.together(begin);
  for (bool over = false; ranks.any(!over);) {
    std::this_thread::sleep_for(std::chrono::microseconds(200));
    ranks.together([&] {
      over = over || is_over();
      if (!over && MPI_Wtime() > deadline) {
        fail(ErrorCode::gpu, "it took over {:.0f} s on rank {}. Check NCCL_SOCKET_IFNAME. NCCL_DEBUG=INFO tells more.",
             allowed, ranks.rank());
      }
    });
  }
} catch (const Error& error) {
  if (comm_ != nullptr) {
    end_in_background(std::exchange(comm_, nullptr), gpu_, nccl_calls().abort);
  }
  failure_ = fmt::format("NCCL cannot {}: {}", what, error.what());
  throw TransportUnavailable(failure_);
}

void NcclCommunicator::start(const Communicator& ranks) {
  ncclUniqueId id{};
  const auto make_id = [&] {
    await_shutdowns_at_exit();
    check_nccl(ranks.rank() == 0 ? nccl_calls().get_unique_id(&id) : ncclSuccess, "ncclGetUniqueId");
  };
  in_time(ranks, "start", make_id, [] { return true; });
  check_mpi(MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, ranks.get()), "MPI_Bcast");

  ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
  config.blocking = 0;
  const auto join = [&] {
    fault_point("starting NCCL", ErrorCode::gpu);
    check_nccl(nccl_calls().init_rank(&comm_, ranks.size(), id, ranks.rank(), &config), "ncclCommInitRankConfig");
  };
  in_time(ranks, "start", join, [&] { return has_returned("ncclCommInitRankConfig"); });
}

void NcclCommunicator::connect(const Communicator& ranks, NcclBlocks sends, NcclBlocks receives, Stream stream) {
  const auto greet = [&] {
    fault_point("connecting NCCL", ErrorCode::gpu);
    post(sends, receives, stream);
  };
  in_time(ranks, "connect its ranks, for which it also needs GPU memory", greet,
          [&] { return has_returned("the first transfer") && cuda().is_idle(stream); });
}

bool NcclCommunicator::has_returned(const char* what) const {
  if (comm_ == nullptr) {
    fail(ErrorCode::gpu,
         "NCCL has failed for this plan, or for another one on the same communicator. Create it again.");
  }
  ncclResult_t status = ncclSuccess;
  check_nccl(nccl_calls().get_async_error(comm_, &status), "ncclCommGetAsyncError");
  check_nccl(status, what);
  return status == ncclSuccess;
}

void NcclCommunicator::check_health() const {
  fault_point("an NCCL exchange", ErrorCode::gpu);
  static_cast<void>(has_returned("an NCCL exchange"));
}

void NcclCommunicator::post(NcclBlocks sends, NcclBlocks receives, Stream stream) const {
  static_cast<void>(has_returned("an NCCL exchange"));
  auto* const on = static_cast<cudaStream_t>(stream);
  ncclResult_t worst = ncclSuccess;
  const auto note = [&](ncclResult_t status) { worst = status == ncclInProgress ? worst : std::max(worst, status); };
  check_nccl(nccl_calls().group_start(), "ncclGroupStart");
  for (const Message& m : receives.messages) {
    note(nccl_calls().receive(receives.base + m.offset, m.bytes, ncclChar, m.peer, comm_, on));
  }
  for (const Message& m : sends.messages) {
    note(nccl_calls().send(sends.base + m.offset, m.bytes, ncclChar, m.peer, comm_, on));
  }
  note(nccl_calls().group_end());
  check_nccl(worst, "NCCL's sends and receives");
}

void NcclCommunicator::transfer(NcclBlocks sends, NcclBlocks receives, Stream stream) const {
  post(sends, receives, stream);
  while (!has_returned("an NCCL exchange")) {  // A thread of NCCL's launches the kernel. It needs no other rank.
    std::this_thread::yield();
  }
}

void NcclCommunicator::abort() noexcept {
  if (comm_ != nullptr) {
    nccl_calls().abort(std::exchange(comm_, nullptr));
  }
}

}  // namespace dtfft::detail
