// NCCL's grouped sends and receives, on a second stream, so that later Stages can overlap them.
#include "backends/exchange/nccl/library.hpp"

#include <fmt/format.h>

#include <set>
#include <utility>

#include "backends/exchange/nccl/communicator.hpp"
#include "backends/exchange/nccl/library_calls.hpp"
#include "support/fail.hpp"

namespace dtfft::detail {
namespace {

class BoundNccl final : public BoundTransport {
 public:
  explicit BoundNccl(const Communicators& ranks) : BoundTransport(ranks), comm_(NcclCommunicator::shared(ranks)) {
    ranks.all.together([&] { stream_ = cuda().make_stream(); });
  }

  std::vector<std::unique_ptr<BoundExchange>> bind(std::span<const Exchange> exchanges) override;

  [[nodiscard]] bool blocks() const override { return true; }
  [[nodiscard]] bool claim_for_start() override { return comm_->try_to_claim(); }

  void stop_sharing() override {
    std::shared_ptr<NcclCommunicator> own = NcclCommunicator::unshared(ranks_);
    connect(*own);
    formerly_shared_ = std::exchange(comm_, std::move(own));
  }

  void check_health() const override { comm_->check_health(); }
  void abandon() noexcept override { comm_->abort(); }
  [[nodiscard]] bool try_drain() override { return cuda().is_idle(stream()); }

  [[nodiscard]] const NcclCommunicator& communicator() const { return *comm_; }
  [[nodiscard]] Stream stream() const { return stream_.get(); }

 private:
  void connect(NcclCommunicator& comm) const { comm.connect(ranks_.all, receivers_, senders_, stream_); }

  GpuObject stream_;
  std::shared_ptr<NcclCommunicator> comm_;
  std::shared_ptr<NcclCommunicator> formerly_shared_;  ///< A graph of the caller's may still use it.
  std::set<int> receivers_;
  std::set<int> senders_;
};

class NcclExchange final : public BoundExchange {
 public:
  NcclExchange(Exchange exchange, const BoundNccl& nccl) : exchange_(std::move(exchange)), nccl_(nccl) {}

  void start(Addresses areas, Stream stream) override {
    nccl_.check_health();
    cuda().record(ready_, stream);
    cuda().wait_for(ready_, nccl_.stream());
    nccl_.communicator().transfer({areas[exchange_.send_area], exchange_.sends},
                                  {areas[exchange_.receive_area], exchange_.receives}, nccl_.stream());
    cuda().record(done_, nccl_.stream());
  }

  bool try_finish(Addresses /*areas*/, Stream stream, const Arrived& /*arrived*/) override {
    cuda().wait_for(done_, stream);
    return true;
  }

 private:
  Exchange exchange_;
  const BoundNccl& nccl_;
  GpuObject ready_ = cuda().make_event();
  GpuObject done_ = cuda().make_event();
};

std::vector<std::unique_ptr<BoundExchange>> BoundNccl::bind(std::span<const Exchange> exchanges) {
  std::vector<std::unique_ptr<BoundExchange>> bound;
  ranks_.all.together([&] {
    for (const Exchange& exchange : exchanges) {
      bound.push_back(std::make_unique<NcclExchange>(exchange, *this));
    }
  });
  for (const Exchange& exchange : exchanges) {
    for (const Message& message : exchange.sends) {
      receivers_.insert(message.peer);
    }
    for (const Message& message : exchange.receives) {
      senders_.insert(message.peer);
    }
  }
  connect(*comm_);
  return bound;
}

std::string nccl_version_text() {
  const int version = nccl_version();
  return fmt::format("{}.{}.{}", version / 10000, version / 100 % 100, version % 100);
}

/// Each rank finds its own copy, and different versions cannot talk to each other. Collective.
void load_nccl(const Communicator& ranks) try {
  std::string mine;
  ranks.together([&] { mine = nccl_version_text(); });
  const std::string first = ranks.broadcast(mine);
  ranks.together([&] {
    if (mine != first) {
      fail(ErrorCode::unsupported, "rank {} has NCCL {}, but rank 0 has {}. Give all ranks the same one.", ranks.rank(),
           mine, first);
    }
  });
} catch (const Error& error) {
  throw TransportUnavailable(error.what());
}

}  // namespace

std::unique_ptr<BoundTransport> bind_nccl(const Communicators& ranks) {
  load_nccl(ranks.all);
  return std::make_unique<BoundNccl>(ranks);
}

Component nccl_library() { return nccl_file().describe(nccl_version_text); }

std::string why_no_nccl() {
  static const std::string reason = nccl_file().why_missing();  // The planner asks for each candidate.
  return reason;
}

}  // namespace dtfft::detail
