#include "kernels/fft/gpu/line_scratch.hpp"

#include <cmath>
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

/// Gives each Operand of a list Areas of its own, and packs the parts of them that are touched into one allocation.
class Packing {
 public:
  explicit Packing(LineList& list) {
    pack_side(list, list.input, 0);
    results.first = bytes;
    pack_side(list, list.output, 1);
    pack_arrays(list, true);
    results.end = bytes;
    pack_arrays(list, false);
  }

  std::vector<Index> origins;  ///< Per Area, in bytes.
  ByteRange results;           ///< The output, and the arrays that a Program stores.
  Index bytes = 0;

 private:
  void add_area(std::pair<Index, Index> offsets, Index element_bytes) {
    origins.push_back(round_up(bytes - offsets.first * element_bytes, granule_bytes) + granule_bytes);
    bytes = round_up(origins.back() + (offsets.second + 1) * element_bytes, granule_bytes);
  }

  /// The elements that one of a side's segments has in a group.
  static Box box_of_segment(const LineList& list, const LineSide& side, const LineGroup& group, int segment) {
    const bool are_apart = side.segments_per_field > 0;
    const int own = are_apart ? segment % side.segments_per_field : segment;
    const auto range = std::ranges::find(side.segment_of, own) - side.segment_of.begin();
    const Box box = group.box.with(list.axis, side.cuts[range], side.cuts[range + 1] - side.cuts[range]);
    if (are_apart) {
      return box.with(batch_axis, segment / side.segments_per_field, 1);
    }
    return list.spans_fields() ? box.with(batch_axis, 0, side.fields) : box;
  }

  /// The Areas keep their order, which a table relies on.
  void pack_side(LineList& list, LineSide& side, int which) {
    std::vector<View*> views;
    std::map<int, std::pair<Index, Index>> touched;
    const auto add = [&](View& view, const Box& elements) {
      views.push_back(&view);
      const auto [low, high] = offset_range(view.part(elements));
      auto& both = touched.try_emplace(view.location.area, low, high).first->second;
      both = {std::min(both.first, low), std::max(both.second, high)};
    };
    const int first_segment = which == 0 ? 0 : list.input.segments;
    for (LineGroup& group : list.groups) {
      for (View& block : group.blocks[which]) {
        add(block, block.box);
      }
      for (int number = 0; number < (side.table ? 0 : side.segments); ++number) {
        add(group.segments[first_segment + number], box_of_segment(list, side, group, number));
      }
    }
    std::map<int, int> numbers;
    std::vector<int> areas;
    for (const auto& [area, offsets] : touched) {
      areas.push_back(static_cast<int>(origins.size()));
      numbers.emplace(area, areas.back());
      add_area(offsets, side.element.bytes());
    }
    for (View* const view : views) {
      view->location.area = numbers.at(view->location.area);
    }
    if (side.table) {
      side.table->areas = std::move(areas);
    }
  }

  void pack_arrays(LineList& list, bool are_written) {
    for (std::size_t i = 0; list.program && i < list.program->placed.arrays.size(); ++i) {
      if (const Program::Array& array = list.program->code().arrays[i]; array.is_written == are_written) {
        View& view = list.program->placed.arrays[i];
        view.location.area = static_cast<int>(origins.size());
        add_area(offset_range(view), Element{list.precision, array.is_complex}.bytes());
      }
    }
  }
};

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
  return Packing(packed).bytes;
}

LineScratch::LineScratch(const LineList& list, const LineChoice& reference, const Compiler& compiler)
    : list_(list), timer_(list.lines() * list.core() * list.value_bytes()) {
  const Packing packing(list_);
  const Index bytes = packing.bytes;
  memory_ = allocate(Device::cuda, bytes);
  for (const Index origin : packing.origins) {
    addresses_.push_back(memory_.get() + origin);
  }
  output_ = {memory_.get() + packing.results.first, memory_.get() + packing.results.end};
  if (list.program) {
    constexpr double any_number = 0.5;
    const Program& program = list.program->code();
    Index totals = 0;
    for (const Program::Reduction& reduction : program.reductions) {
      totals = std::max(totals, reduction.first + reduction.count);
    }
    totals_ = allocate(Device::cuda, totals * Index{sizeof(std::uint64_t)});
    numbers_.assign(program.numbers.empty() ? 0 : std::ranges::max(program.numbers) + 1, any_number);
  }
  if (list.precision == Precision::float32) {
    fill_with_noise<float>(memory_.get(), bytes, timer_.stream());
  } else {
    fill_with_noise<double>(memory_.get(), bytes, timer_.stream());
  }
  SharedTables tables;
  LineKernel kernel(list_, reference, compiler, tables);
  expected_ = sample_output(kernel);
}

void LineScratch::run(LineKernel& kernel, Stream stream) const {
  kernel.run(addresses_, {numbers_, reinterpret_cast<std::uint64_t*>(totals_.get())}, stream);
}

std::vector<double> LineScratch::sample_output(LineKernel& kernel) const {
  if (output_.empty()) {
    return {};
  }
  cuda().zero(output_.data(), std::ssize(output_), timer_.stream());
  run(kernel, timer_.stream());
  return list_.precision == Precision::float32 ? sample_of<float>(output_, timer_.stream())
                                               : sample_of<double>(output_, timer_.stream());
}

bool LineScratch::verify(LineKernel& kernel) const {
  const std::vector<double> found = sample_output(kernel);
  double error = 0;
  double norm = 0;
  for (std::size_t i = 0; i < found.size(); ++i) {
    if (!std::isfinite(expected_[i])) {  // A Program may make anything of noise.
      continue;
    }
    error += (found[i] - expected_[i]) * (found[i] - expected_[i]);
    norm += expected_[i] * expected_[i];
  }
  const double tolerance = list_.precision == Precision::float32 ? 1e-5 : 1e-13;
  return error <= tolerance * tolerance * norm;
}

double LineScratch::time(LineKernel& kernel) const {
  return timer_.time([&](Stream stream) { run(kernel, stream); });
}

}  // namespace dtfft::detail
