#include "backends/exchange/nccl/communicator.hpp"

#include <chrono>
#include <map>
#include <thread>
#include <utility>

#include "backends/exchange/nccl/blocking_call.hpp"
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

void post_to_nccl(ncclComm_t comm, NcclBlocks sends, NcclBlocks receives, Stream stream) {
  auto* const on = static_cast<cudaStream_t>(stream);
  ncclResult_t worst = ncclSuccess;
  const auto note = [&](ncclResult_t status) { worst = status == ncclInProgress ? worst : std::max(worst, status); };
  check_nccl(nccl_calls().group_start(), "ncclGroupStart");
  for (const Message& m : receives.messages) {
    note(nccl_calls().receive(receives.base + m.offset, m.bytes, ncclChar, m.peer, comm, on));
  }
  for (const Message& m : sends.messages) {
    note(nccl_calls().send(sends.base + m.offset, m.bytes, ncclChar, m.peer, comm, on));
  }
  note(nccl_calls().group_end());
  check_nccl(worst, "NCCL's sends and receives");
}

/// Before 2.26, a call that does not block leaves its thread with a stale pointer, on which the next communicator
/// crashes. Up to 2.23, it also makes a context on GPU 0.
bool must_block() {
  constexpr int first_sound_version = 22600;
  return nccl_version() < first_sound_version;
}

/// One byte for each peer.
struct Greetings {
  Greetings(const std::set<int>& receivers, const std::set<int>& senders) {
    Index bytes = 0;
    for (const int peer : receivers) {
      sends.push_back({peer, bytes++, 1});
    }
    for (const int peer : senders) {
      receives.push_back({peer, bytes++, 1});
    }
    memory = allocate(Device::cuda, bytes);
  }

  std::vector<Message> sends;
  std::vector<Message> receives;
  Memory memory;
};

/// The latest communicator that was made for the caller's. Only one thread at a time is ever here.
std::weak_ptr<NcclCommunicator>& latest_for(const Communicator& ranks) {
  static std::map<Index, std::weak_ptr<NcclCommunicator>> latest;
  std::erase_if(latest, [](const auto& entry) { return entry.second.expired(); });
  return latest[ranks.origin()];
}

}  // namespace

std::shared_ptr<NcclCommunicator> NcclCommunicator::shared(const Communicators& ranks) {
  auto kept = std::static_pointer_cast<NcclCommunicator>(ranks.kept_while_planning);
  if (kept && !kept->failure_.empty()) {
    throw TransportUnavailable(kept->failure_);
  }
  const bool may_share = !ranks.map.plans_may_overlap && !ranks.binds_trial;
  auto earlier = may_share ? latest_for(ranks.all).lock() : nullptr;
  const bool serves =
      earlier && earlier->comm_ != nullptr && earlier->gpu_ == ranks.gpu && earlier->users_ != Users::one_plan_for_good;
  if (!ranks.all.any(!serves)) {  // Each rank destroys its plans when it likes.
    earlier->users_ = Users::several_plans;
    return earlier;
  }
  if (!kept || kept->comm_ == nullptr) {
    kept = std::make_shared<NcclCommunicator>(ranks.gpu);
    ranks.kept_while_planning = kept;
    kept->start(ranks.all);
  }
  kept->users_ = ranks.binds_trial ? Users::trials : Users::one_plan;
  if (may_share) {
    latest_for(ranks.all) = kept;
  }
  return kept;
}

std::shared_ptr<NcclCommunicator> NcclCommunicator::unshared(const Communicators& ranks) {
  auto fresh = std::make_shared<NcclCommunicator>(ranks.gpu);
  fresh->start(ranks.all);
  return fresh;
}

NcclCommunicator::~NcclCommunicator() {
  if (comm_ == nullptr) {
    return;
  }
  end_in_background(comm_, gpu_, nccl_calls().destroy);
  if (users_ == Users::trials) {
    await_shutdowns();  // All ranks let go together, and the plan that won may need the memory.
  }
}

bool NcclCommunicator::try_to_claim() {
  if (users_ == Users::one_plan) {
    users_ = Users::one_plan_for_good;
  }
  return users_ == Users::one_plan_for_good;
}

void NcclCommunicator::in_time(const Communicator& ranks, const char* what, const std::function<void()>& first,
                               const std::function<bool()>& is_over) try {
  const double allowed = seconds_allowed(ranks.size());
  const double deadline = MPI_Wtime() + allowed;
  ranks.together(first);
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
  if (blocking_call_) {
    std::exchange(blocking_call_, nullptr)->give_up();
  }
  abort();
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

  const auto join = [&] {
    fault_point("starting NCCL", ErrorCode::gpu);
    begin([id, size = ranks.size(), rank = ranks.rank()](ncclComm_t& comm) {
      ncclConfig_t config = NCCL_CONFIG_INITIALIZER;
      config.blocking = must_block() ? 1 : 0;
      check_nccl(nccl_calls().init_rank(&comm, size, id, rank, &config), "ncclCommInitRankConfig");
    });
  };
  in_time(ranks, "start", join, [&] { return has_ended("ncclCommInitRankConfig"); });
}

void NcclCommunicator::connect(const Communicator& ranks, const std::set<int>& receivers, const std::set<int>& senders,
                               const GpuObject& stream) {
  std::shared_ptr<const Greetings> greetings;
  ranks.together([&] {
    greetings = std::make_shared<Greetings>(receivers, senders);
    cuda().synchronize_device();  // Earlier work does not count towards the time limit.
  });
  const auto greet = [&] {
    fault_point("connecting NCCL", ErrorCode::gpu);
    static_cast<void>(has_returned("an NCCL exchange"));
    begin([greetings, stream](ncclComm_t& comm) {
      std::byte* const bytes = greetings->memory.get();
      post_to_nccl(comm, {bytes, greetings->sends}, {bytes, greetings->receives}, stream.get());
    });
  };
  in_time(ranks, "connect its ranks, for which it also needs GPU memory", greet,
          [&] { return has_ended("the first transfer") && cuda().is_idle(stream.get()); });
}

void NcclCommunicator::begin(std::function<void(ncclComm_t& comm)> call) {
  if (must_block()) {
    blocking_call_ = BlockingNcclCall::start(comm_, gpu_, std::move(call));
    comm_ = nullptr;
  } else {
    call(comm_);
  }
}

bool NcclCommunicator::has_ended(const char* what) {
  if (blocking_call_ && !blocking_call_->try_finish(comm_)) {
    return false;
  }
  blocking_call_.reset();
  return has_returned(what);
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

void NcclCommunicator::transfer(NcclBlocks sends, NcclBlocks receives, Stream stream) const {
  static_cast<void>(has_returned("an NCCL exchange"));
  post_to_nccl(comm_, sends, receives, stream);
  while (!has_returned("an NCCL exchange")) {  // A thread of NCCL's launches the kernel. It needs no other rank.
    std::this_thread::yield();
  }
}

void NcclCommunicator::abort() noexcept {
  if (comm_ != nullptr) {
    // It waits for NCCL's kernels, which may stand behind a stream that waits for a Signal.
    end_in_background(std::exchange(comm_, nullptr), gpu_, nccl_calls().abort);
  }
}

}  // namespace dtfft::detail
