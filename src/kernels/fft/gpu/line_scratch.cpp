#include "kernels/fft/gpu/line_scratch.hpp"

#include <limits>
#include <map>
#include <random>

namespace dtfft::detail {
namespace {

/// Areas are moved by multiples of this many bytes, so that rows are aligned as they are in the real ones.
constexpr Index granule_bytes = 256;

constexpr Index noise_numbers = 100003;
constexpr Index sampled_runs = 64;
constexpr Index run_bytes = 4096;

/// Where the Areas of a LineList lie in one allocation.
struct Packing {
  std::vector<Index> origins;    ///< Per Area, in bytes.
  std::vector<Index> side_ends;  ///< Per Operand, where its Areas end.
};

/// Gives each Operand of the list Areas of its own, and packs the parts of them that are touched.
Packing pack_areas(LineList& list) {
  Packing packing;
  std::size_t first_segment = 0;
  for (const LineSide* side : list.sides()) {
    std::map<int, int> numbers;
    std::map<int, std::pair<Index, Index>> touched;
    for (LineGroup& group : list.groups) {
      for (std::size_t range = 0; range < side->segment_of.size(); ++range) {
        if (side->segment_of[range] < 0) {
          continue;
        }
        View& segment = group.segments[first_segment + side->segment_of[range]];
        int& area = segment.location.area;
        area = numbers.try_emplace(area, packing.origins.size() + numbers.size()).first->second;
        const auto [low, high] = offset_range(
            segment.part(group.box.with(list.axis, side->cuts[range], side->cuts[range + 1] - side->cuts[range])));
        auto& both = touched.try_emplace(area, low, high).first->second;
        both = {std::min(both.first, low), std::max(both.second, high)};
      }
    }
    Index end = packing.side_ends.empty() ? 0 : packing.side_ends.back();
    for (const auto& [area, range] : touched) {
      const Index bytes = side->element.bytes();
      packing.origins.push_back(round_up(end - range.first * bytes, granule_bytes) + granule_bytes);
      end = round_up(packing.origins.back() + (range.second + 1) * bytes, granule_bytes);
    }
    packing.side_ends.push_back(end);
    first_segment += side->segments;
  }
  return packing;
}

template <class Real>
void fill_with_noise(std::byte* memory, Index bytes, Stream stream) {
  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): any numbers will do.
  std::vector<Real> noise(noise_numbers);
  std::generate(noise.begin(), noise.end(), [&] { return std::uniform_real_distribution<Real>(-1, 1)(random); });
  Index filled = std::min<Index>(bytes, noise_numbers * sizeof(Real));
  cuda().copy(memory, noise.data(), filled, stream);
  for (; filled < bytes; filled *= 2) {
    cuda().copy(memory + filled, memory, std::min(filled, bytes - filled), stream);
  }
  cuda().synchronize(stream);
}

template <class Real>
std::vector<double> sample_of(std::span<std::byte> memory, Stream stream) {
  const Index bytes = std::min(run_bytes, std::ssize(memory));
  std::vector<Real> sample(sampled_runs * bytes / sizeof(Real));
  for (Index run = 0; run < sampled_runs; ++run) {
    const Index first = (std::ssize(memory) - bytes) / granule_bytes * run / (sampled_runs - 1) * granule_bytes;
    cuda().copy(&sample[run * bytes / sizeof(Real)], &memory[first], bytes, stream);
  }
  cuda().synchronize(stream);
  return {sample.begin(), sample.end()};
}

}  // namespace

Index LineScratch::bytes_for(const LineList& list) {
  LineList packed = list;
  return pack_areas(packed).side_ends.back();
}

LineScratch::LineScratch(const LineList& list, const LineChoice& reference, const Compiler& compiler)
    : list_(list), timer_(list.lines() * list.core() * list.value_bytes()) {
  const Packing packing = pack_areas(list_);
  const Index bytes = packing.side_ends.back();
  memory_ = allocate(Device::cuda, bytes);
  for (const Index origin : packing.origins) {
    addresses_.push_back(memory_.get() + origin);
  }
  output_ = {memory_.get() + packing.side_ends[0], memory_.get() + packing.side_ends[1]};
  if (list.precision == Precision::float32) {
    fill_with_noise<float>(memory_.get(), bytes, timer_.stream());
  } else {
    fill_with_noise<double>(memory_.get(), bytes, timer_.stream());
  }
  SharedTables tables;
  LineKernel kernel(list_, reference, compiler, tables);
  expected_ = sample_output(kernel);
}

std::vector<double> LineScratch::sample_output(LineKernel& kernel) const {
  cuda().zero(output_.data(), std::ssize(output_), timer_.stream());
  kernel.run(addresses_, timer_.stream());
  return list_.precision == Precision::float32 ? sample_of<float>(output_, timer_.stream())
                                               : sample_of<double>(output_, timer_.stream());
}

bool LineScratch::verify(LineKernel& kernel) const {
  const std::vector<double> found = sample_output(kernel);
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    error += (found[i] - expected_[i]) * (found[i] - expected_[i]);
    norm += expected_[i] * expected_[i];
  }
  const double tolerance = list_.precision == Precision::float32 ? 1e-5 : 1e-13;
  return error <= tolerance * tolerance * norm;
}

double LineScratch::time(LineKernel& kernel) const {
  return timer_.time([&](Stream stream) { kernel.run(addresses_, stream); });
}

}  // namespace dtfft::detail
