#include "kernels/copy/copy_scratch.hpp"

#include <map>

#include "geometry/view.hpp"
#include "kernels/copy/check.cuh"
#include "runtime/gpu/cuda_check.hpp"

namespace dtfft::detail {
namespace {

/// In elements. Areas are moved by multiples of this, so that rows are aligned as they are in the real ones.
constexpr Index area_granule = 64;

Index moved_bytes(std::span<const Copy> copies, Element element) {
  Index moved = 0;
  for (const Copy& copy : copies) {
    moved += product(copy.count) * element.bytes();
  }
  return moved;
}

/// Packs the parts of the areas that the Copies touch. Returns where each area starts, and then where they end.
std::vector<Index> pack_areas(std::span<const Copy> copies) {
  std::map<int, std::pair<Index, Index>> touched;
  for (const Copy& given : copies) {
    const Copy copy = canonical(given);
    for (const Location& location : {copy.from, copy.to}) {
      const auto [low, high] = offset_range({{{}, copy.count}, location});
      auto& range = touched.try_emplace(location.area, low, high).first->second;
      range = {std::min(range.first, low), std::max(range.second, high)};
    }
  }
  std::vector<Index> origins(touched.rbegin()->first + 2);
  for (const auto& [area, range] : touched) {
    origins[area] = round_up(origins.back() - range.first, area_granule) + area_granule;
    origins.back() = origins[area] + range.second + 1;
  }
  return origins;
}

}  // namespace

Index CopyScratch::bytes_for(std::span<const Copy> copies, Element element) {
  return pack_areas(copies).back() * element.bytes();
}

CopyScratch::CopyScratch(std::span<const Copy> copies, Element element, double scale, const Compiler& compiler)
    : copies_(copies.begin(), copies.end()),
      element_(element),
      scale_(scale),
      origins_(pack_areas(copies)),
      elements_(origins_.back()),
      checker_(
          compiler,
          fmt::format("using Real = {};\n#include \"check.cuh\"\n", element.real_bytes() == 4 ? "float" : "double"),
          "check"),
      memory_(allocate(Device::cuda, elements_ * element.bytes())),
      wrong_(allocate(Device::cuda, sizeof(int))),
      timer_(moved_bytes(copies, element)) {
  for (std::size_t area = 0; area + 1 < origins_.size(); ++area) {
    addresses_.push_back(memory_.get() + origins_[area] * element.bytes());
  }
}

void CopyScratch::check(const Copy* copy) const {
  const Index reals = element_.complex ? 2 : 1;
  Index count = elements_ * reals;
  bool is_copy = copy != nullptr;
  PlainCopy plain{{reals}, {1}, {1}, 0, 0, 0, 0};
  if (is_copy) {
    const Copy nest = canonical(*copy);
    count = product(nest.count) * reals;
    for (int axis = 0; axis < axis_count; ++axis) {
      plain.count[axis + 1] = nest.count[axis];
      plain.from_stride[axis + 1] = nest.from.stride[axis] * reals;
      plain.to_stride[axis + 1] = nest.to.stride[axis] * reals;
    }
    plain.from = (origins_[nest.from.area] + nest.from.offset) * reals;
    plain.to = (origins_[nest.to.area] + nest.to.offset) * reals;
    plain.kept = nest.write == Write::add ? 1 : 0;
    plain.factor = nest.write == Write::assign ? scale_ : plain.kept;
  }
  constexpr int threads = 256;
  constexpr Index most_blocks = 1 << 14;
  void* data = memory_.get();
  void* wrong = wrong_.get();
  std::array<void*, 5> arguments{&data, &count, &is_copy, &plain, &wrong};
  checker_.launch(std::min(ceil_div(count, threads), most_blocks), threads, arguments.data(), timer_.stream());
}

bool CopyScratch::verify(const DeviceCopier& copier) const {
  check(nullptr);
  cuda().zero(wrong_.get(), sizeof(int), timer_.stream());
  copier.run(addresses_, timer_.stream(), 0, static_cast<int>(copies_.size()));
  for (const Copy& copy : copies_) {
    check(&copy);
  }
  check(nullptr);
  int wrong = 0;
  cuda().copy(&wrong, wrong_.get(), sizeof(int), timer_.stream());
  cuda().synchronize(timer_.stream());
  return wrong == 0;
}

double CopyScratch::time(const DeviceCopier& copier) const {
  return timer_.time([&](Stream stream) { copier.run(addresses_, stream, 0, static_cast<int>(copies_.size())); });
}

}  // namespace dtfft::detail
