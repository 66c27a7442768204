#include "plans/run/bound_numbers.hpp"

#include <algorithm>
#include <utility>

#include "runtime/mpi/unsettled.hpp"

namespace dtfft::detail {

BoundNumbers::BoundNumbers(std::shared_ptr<const CallNumbers> numbers, const Communicators& ranks)
    : numbers_(std::move(numbers)), values_(numbers_->size()) {
  if (bytes() == 0) {
    return;
  }
  Communicator own = ranks.all.split(0);  // So that the ranks may vote on later calls meanwhile.
  ranks.all.together([&] {
    all_ = std::make_shared<AllTotals>(std::move(own), numbers_->sum_count(), numbers_->total_count());
    own_ = allocate(ranks.map.device, bytes());
    if (ranks.map.device == Device::cuda) {
      on_host_ = cuda().allocate_pinned(bytes());
      copied_ = cuda().make_event();
    }
  });
}

BoundNumbers::~BoundNumbers() {
  if (is_reducing_) {
    keep_until_settled([all = std::move(all_)] { return all->has_settled(); });
  }
}

std::span<const std::uint64_t> BoundNumbers::combined() const {
  return all_ ? all_->words() : std::span<const std::uint64_t>{};
}

void BoundNumbers::begin(Addresses arguments) {
  numbers_->read_arguments(arguments, values_);
  numbers_->calculate_from(combined(), values_);
}

void BoundNumbers::clear_totals(Stream stream) {
  if (copied_) {
    cuda().zero(own_.get(), bytes(), stream);
  } else {
    std::fill_n(totals(), numbers_->total_count(), 0);
  }
}

void BoundNumbers::start_combining(Stream stream) {
  if (copied_) {
    cuda().copy(on_host_.get(), own_.get(), bytes(), stream);
    cuda().record(copied_, stream);
  }
}

bool BoundNumbers::try_combining() {
  if (!all_) {
    return true;
  }
  if (!is_reducing_) {
    if (copied_ && !cuda().has_happened(copied_)) {
      return false;
    }
    is_reducing_ = true;
    all_->start(copied_ ? reinterpret_cast<const std::uint64_t*>(on_host_.get()) : totals());
  }
  if (!all_->test()) {
    return false;
  }
  is_reducing_ = false;
  numbers_->calculate_from(combined(), values_);
  return true;
}

void BoundNumbers::write_results(Addresses arguments) const { numbers_->write_results(combined(), values_, arguments); }

}  // namespace dtfft::detail
