#include "kernels/copy/area_table.hpp"

#include <utility>

#include "kernels/pointwise/pointwise_kernel.hpp"

namespace dtfft::detail {
namespace {

/// As in address_table.cuh.
constexpr Index addresses_in_a_launch = 64;

}  // namespace

AreaTable::AreaTable(std::vector<int> areas, const Compiler& compiler)
    : areas_(std::move(areas)),
      held_(round_up(std::ssize(areas_), addresses_in_a_launch)),
      table_(allocate(Device::cuda, static_cast<Index>(std::span(held_).size_bytes()))),
      setter_(compiler, address_table_source, "set_table") {}

void AreaTable::update(Addresses addresses, Stream stream) {
  is_in_a_graph_ = is_in_a_graph_ || cuda().is_capturing(stream);
  const bool is_known = std::exchange(is_filled_, false) && !is_in_a_graph_;
  for (Index first = 0; first < std::ssize(areas_); first += addresses_in_a_launch) {
    bool has_changed = !is_known;
    for (Index i = first; i < std::min(first + addresses_in_a_launch, std::ssize(areas_)); ++i) {
      has_changed |= std::exchange(held_[i], addresses[areas_[i]]) != addresses[areas_[i]];
    }
    if (has_changed) {
      std::byte* part = table_.get() + first * sizeof(void*);
      std::array<void*, 2> arguments{&part, &held_[first]};
      setter_.launch(1, addresses_in_a_launch, arguments.data(), stream);
    }
  }
  is_filled_ = true;
}

}  // namespace dtfft::detail
