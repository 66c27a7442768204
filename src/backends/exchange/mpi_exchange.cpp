#include "backends/exchange/mpi_exchange.hpp"

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "runtime/mpi/unsettled.hpp"

namespace dtfft::detail {
namespace {

/// One copy for each run of adjacent messages.
void copy_messages(std::byte* to, const std::byte* from, std::span<const Message> messages, Stream stream) {
  for (std::size_t next = 0; next < messages.size();) {
    const Index first = messages[next].offset;
    Index end = first;
    for (; next < messages.size() && messages[next].offset == end; ++next) {
      end += messages[next].bytes;
    }
    cuda().copy(to + first, from + first, end - first, stream);
  }
}

/// Whether MPI is done with requests that nobody waits for any more.
bool have_ended(std::span<MPI_Request> requests) noexcept {
  int done = 1;
  if (!requests.empty() && mpi_is_active()) {
    done = 0;
    MPI_Testall(static_cast<int>(requests.size()), requests.data(), &done, MPI_STATUSES_IGNORE);
  }
  return done != 0;
}

}  // namespace

Memory make_sink(Index bytes) {
  return {std::calloc(bytes, 1), [](void* sink) { std::free(sink); }};
}

void MpiTransport::Mirror::reserve(std::span<const Exchange> exchanges, Index Exchange::*position,
                                   std::vector<Message> Exchange::*messages) {
  Index needed = 0;
  for (const Exchange& exchange : exchanges) {
    for (const Message& message : exchange.*messages) {
      needed = std::max(needed, exchange.*position + message.offset + message.bytes);
    }
  }
  if (needed > bytes) {
    cuda().synchronize_device();  // Copies from the old memory may be on their way.
    memory = cuda().allocate_pinned(needed);
    bytes = needed;
  }
  if (!stream) {
    stream = cuda().make_stream();
  }
}

std::vector<std::unique_ptr<BoundExchange>> MpiTransport::bind(std::span<const Exchange> exchanges) {
  if (staged_ && !exchanges.empty()) {
    ranks_.all.together([&] {
      sent_.reserve(exchanges, &Exchange::send_position, &Exchange::sends);
      received_.reserve(exchanges, &Exchange::receive_position, &Exchange::receives);
    });
  }
  started_.reserve(exchanges.size());
  std::vector<std::unique_ptr<BoundExchange>> bound;
  for (const Exchange& exchange : exchanges) {
    bound.push_back(make_exchange(exchange));
  }
  return bound;
}

void MpiTransport::post_ready(std::size_t window) {
  while (posted_ < started_.size() && (posted_ < window || started_[posted_ - window]->test())) {
    MpiExchange& next = *started_[posted_];
    if (next.ready_ && !cuda().has_happened(next.ready_)) {
      return;
    }
    ++posted_;
    next.post();
  }
}

void MpiTransport::poll() {
  // Any call of MPI moves all messages, so it is enough to ask about the oldest that are not complete.
  for (std::size_t i = 0; i < posted_ && started_[i]->test(); ++i) {
  }
  post_ready();
}

void MpiTransport::flush() {
  for (post_ready(started_.size()); posted_ < started_.size(); post_ready(started_.size())) {
    std::this_thread::yield();
  }
}

void MpiTransport::abandon() noexcept {
  const std::size_t posted = mpi_is_active() ? posted_ : 0;
  try {
    // Backwards, so that no message meets a later receive while its own is being replaced.
    for (std::size_t i = posted; i-- > 0;) {
      started_[i]->cancel();
    }
    for (std::size_t i = 0; i < posted; ++i) {
      MpiExchange& exchange = *started_[i];
      held_for_abandoned_.push_back(exchange.divert());
      abandoned_.insert(abandoned_.end(), exchange.requests_.begin(), exchange.requests_.end());
    }
  } catch (const std::bad_alloc&) {
    lost_requests_ = true;
  }
  for (std::size_t i = posted_; i < started_.size(); ++i) {
    started_[i]->forgo();
  }
  started_.clear();
  posted_ = 0;
}

void MpiTransport::keep(const std::shared_ptr<StandInRequests>& stand_ins) {
  keep_until_settled([stand_ins] { return have_ended(stand_ins->requests); });
  stand_ins_.push_back(stand_ins);
}

bool MpiTransport::try_drain() {
  release_settled();
  const bool mirrors_are_idle =
      !received_.stream || (cuda().is_idle(sent_.stream.get()) && cuda().is_idle(received_.stream.get()));
  return has_settled() && mirrors_are_idle &&
         std::ranges::all_of(stand_ins_, [](const auto& kept) { return kept.expired(); });
}

bool MpiTransport::has_settled() noexcept { return have_ended(abandoned_) && !lost_requests_; }

MpiExchange::MpiExchange(Exchange exchange, MpiTransport& transport)
    : exchange_(std::move(exchange)), transport_(transport) {
  if (transport.ranks_.map.device == Device::cuda) {
    ready_ = cuda().make_event();
    delivered_ = cuda().make_event();
  }
}

void MpiExchange::set_request_count(std::size_t count) {
  requests_.assign(count, MPI_REQUEST_NULL);
  indices_.resize(count);
  statuses_.resize(count);
}

void MpiExchange::start(Addresses areas, Stream stream) {
  from_ = areas[exchange_.send_area];
  to_ = areas[exchange_.receive_area];
  transport_.started_.push_back(this);  // First, so that it is forgone if the GPU fails here.
  if (ready_) {
    cuda().record(ready_, stream);
  }
  if (transport_.staged_) {
    const MpiTransport::Mirror& mirror = transport_.sent_;
    std::byte* const copy = mirror.memory.get() + exchange_.send_position;
    cuda().wait_for(ready_, mirror.stream.get());
    copy_messages(copy, from_, exchange_.sends, mirror.stream.get());
    cuda().record(ready_, mirror.stream.get());
    from_ = copy;
    to_ = transport_.received_.memory.get() + exchange_.receive_position;
  }
  transport_.post_ready();
}

bool MpiExchange::test() {
  // Open MPI moves data in a call that finds nothing complete, and reports it in the next.
  for (int idle_calls = 0; idle_calls < 2;) {
    int count = MPI_UNDEFINED;
    if (!requests_.empty()) {
      check_mpi(
          MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count, indices_.data(), statuses_.data()),
          "MPI_Testsome");
    }
    if (count == MPI_UNDEFINED) {
      return true;
    }
    for (int i = 0; i < count; ++i) {
      completed(indices_[i], statuses_[i]);
    }
    idle_calls = count == 0 ? idle_calls + 1 : 0;
  }
  return false;
}

bool MpiExchange::try_finish(Addresses areas, Stream stream, const Arrived& arrived) {
  transport_.post_ready();
  if (transport_.posted_ == 0) {  // Exchanges finish in their order, so this one is the first.
    transport_.ranks_.all.make_progress();
    return false;
  }
  const bool complete = test();
  if (arrived) {
    hand_on(areas, stream, arrived);
  }
  if (!complete) {
    return false;
  }
  conclude();
  if (!arrived) {
    deliver(exchange_.receives, areas, stream);
  }
  transport_.started_.erase(transport_.started_.begin());
  --transport_.posted_;
  transport_.post_ready();
  return true;
}

void MpiExchange::deliver(std::span<const Message> messages, Addresses areas, Stream stream) const {
  if (transport_.staged_ && !messages.empty()) {
    Stream inbound = transport_.received_.stream.get();
    copy_messages(areas[exchange_.receive_area], to_, messages, inbound);
    cuda().record(delivered_, inbound);
    cuda().wait_for(delivered_, stream);
  }
}

}  // namespace dtfft::detail
