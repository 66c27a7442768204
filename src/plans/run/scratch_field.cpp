#include "plans/run/scratch_field.hpp"

#include <cstring>
#include <numeric>
#include <random>

#include "backends/fft/engine.hpp"
#include "tuning/selector.hpp"

namespace dtfft::detail {
namespace {

using Value = std::complex<double>;
using Line = std::vector<Value>;

/// A large field is checked in this many runs, spread over it. A wrong input shows in all of the output.
constexpr Index checked_runs = 128;
constexpr Index run_elements = 512;
constexpr Index filled_elements = Index{1} << 20;

/// One AxisFft on one line, with all its modes. Real data is taken as complex.
Line transformed(const Line& line, AxisFft fft) {
  fft.halves = false;
  fft.low = fft.slots = fft.length;
  fft.high = 0;
  fft.splits_nyquist = false;
  const Box box{{}, {fft.length, 1, 1, 1}};
  const Element element{Precision::float64, true};
  fft.axis = 0;
  fft.padding = 0;
  Line in = line;
  in.resize(fft.length);
  Line out(fft.length);
  std::array areas{reinterpret_cast<std::byte*>(in.data()), reinterpret_cast<std::byte*>(out.data())};
  ThreadPool thread(1);
  const Stage stage{.name = "",
                    .input = {box, element, {dense_view(box, natural_order, 0)}},
                    .output = {box, element, {dense_view(box, natural_order, 1)}},
                    .steps = {fft}};
  const Options options{.effort = Effort::estimate};
  Selector model{SelectorSettings{}};
  SharedTables tables;
  const auto bound = engines_of(Device::cpu).back()->bind(stage, {options, model, thread, tables, 0});
  const Memory scratch = allocate(Device::cpu, bound->scratch_bytes());
  bound->run({areas, nullptr, scratch.get()});
  return out;
}

Line kept_modes(const Line& all, const AxisFft& fft) {
  Line kept(fft.slots);
  std::copy_n(all.begin(), fft.low, kept.begin());
  std::copy_n(all.end() - fft.high, fft.high, kept.end() - fft.high);
  if (const Index nyquist = fft.low - 1; fft.splits_nyquist) {
    kept[nyquist] += all[fft.is_fourier() ? fft.length - nyquist : nyquist];
  }
  return kept;
}

/// All modes, with zeros for those that are dropped. A halved axis keeps the mirror images of its modes too.
Line with_zeros_for_dropped(Line all, const AxisFft& fft) {
  const bool has_opposite = fft.splits_nyquist && fft.is_fourier();
  if (const Index nyquist = fft.low - 1; has_opposite) {
    all[nyquist] = all[fft.length - nyquist] = (all[nyquist] + all[fft.length - nyquist]) / 2.0;
  }
  if (fft.drops()) {
    const Index high = fft.halves || has_opposite ? fft.low - 1 : fft.high;
    std::fill(all.begin() + fft.low, all.end() - high, 0);
  }
  return all;
}

/// Calls `use(place - first, value)` for the elements whose places are `first` to `first + count - 1`.
template <class Use>
void visit(const View& view, const SeparableField& factors, Index first, Index count, Use use) {
  const Order order = order_of(view);
  const auto descend = [&](auto& self, int level, Index place, Value value) -> void {
    const int axis = order[level];
    const Index stride = view.location.stride[axis];
    Index lowest = place;
    Index highest = place;
    for (int inner = 0; inner < level; ++inner) {
      const Index span = view.location.stride[order[inner]] * (view.box.count[order[inner]] - 1);
      lowest += std::min<Index>(span, 0);
      highest += std::max<Index>(span, 0);
    }
    for (Index i = 0; i < view.box.count[axis]; ++i) {
      if (highest + i * stride < first || lowest + i * stride >= first + count) {
        continue;
      }
      const Value& f = factors[axis][view.box.start[axis] + i];
      const Value next(value.real() * f.real() - value.imag() * f.imag(),
                       value.real() * f.imag() + value.imag() * f.real());
      if (level == 0) {
        use(place + i * stride - first, next);
      } else {
        self(self, level - 1, place + i * stride, next);
      }
    }
  };
  descend(descend, axis_count - 1, view.location.offset, 1);
}

void put_value(std::byte* to, Element element, Value value) {
  const std::complex<float> single(value);
  if (element.precision == Precision::float32) {
    std::memcpy(to, &single, element.bytes());
  } else {
    std::memcpy(to, &value, element.bytes());
  }
}

template <class Real>
Value get_numbers(const std::byte* from, Element element) {
  std::array<Real, 2> parts{};
  std::memcpy(parts.data(), from, element.bytes());
  return {parts[0], parts[1]};
}

Value get_value(const std::byte* from, Element element) {
  return element.precision == Precision::float32 ? get_numbers<float>(from, element)
                                                 : get_numbers<double>(from, element);
}

}  // namespace

Reference reference_for(const Problem& problem) {
  std::minstd_rand random;  // NOLINT(cert-msc32-c,cert-msc51-cpp): the same on all ranks.
  // The mean is not 0, so that the lowest mode is large, even if it is the only one that is kept.
  std::uniform_real_distribution<double> number(-0.5, 1.5);
  SeparableField input;
  for (int axis = 0; axis < axis_count; ++axis) {
    input[axis].resize(problem.extents(Space::physical)[axis]);
    for (Value& value : input[axis]) {
      value = {number(random), problem.kind == Kind::c2c ? number(random) : 0};
    }
  }
  SeparableField spectrum = input;
  SeparableField back = input;
  for (const AxisFft& fft : problem.ffts) {
    const Line all = transformed(input[fft.axis], fft);
    spectrum[fft.axis] = kept_modes(all, fft);
    back[fft.axis] = transformed(with_zeros_for_dropped(all, fft), fft.reversed());
    back[fft.axis].resize(fft.points());
  }
  const double forward = problem.scale(Operation::Type::forward);
  for (Index field = 0; field < problem.options.batch; ++field) {
    spectrum[batch_axis][field] *= forward;
    back[batch_axis][field] *= forward * problem.scale(Operation::Type::backward);
  }
  return {input, spectrum, back};
}

ScratchField::ScratchField(const Problem& problem, Space space, const Layout& layout)
    : device_(problem.options.device),
      element_(problem.element(space)),
      tolerance_(problem.precision == Precision::float32 || problem.narrows() ? 1e-3 : 1e-10),
      view_(view_of(layout, problem.options.batch, 0)),
      bytes_(layout.size * problem.options.batch * element_.bytes()),
      memory_(allocate(device_, bytes_)) {}

void ScratchField::clear() const {
  if (bytes_ > 0 && device_ == Device::cuda) {
    cuda().zero(data(), bytes_, nullptr);
    cuda().synchronize(nullptr);
  } else if (bytes_ > 0) {
    std::memset(data(), 0, bytes_);
  }
}

void ScratchField::fill(const SeparableField& factors) const {
  std::vector<std::byte> host;
  const Index elements = bytes_ / element_.bytes();
  for (Index first = 0; first < elements && !view_.box.empty(); first += filled_elements) {
    const Index count = std::min(filled_elements, elements - first);
    host.assign(count * element_.bytes(), std::byte{});
    visit(view_, factors, first, count,
          [&](Index i, Value value) { put_value(host.data() + i * element_.bytes(), element_, value); });
    copy_bytes(device_, data() + first * element_.bytes(), host.data(), host.size());
  }
}

bool ScratchField::holds(const SeparableField& factors) const {
  double error = 0;
  double norm = 0;
  const Box all{{}, {view_.box.empty() ? 0 : bytes_ / element_.bytes(), 1, 1, 1}};
  std::vector<std::byte> host(run_elements * element_.bytes());
  const Index runs = std::min(checked_runs, ceil_div(all.volume(), run_elements));
  for (Index run = 0; run < runs; ++run) {
    const Box part = all.part(0, run, runs);
    const Index count = std::min(run_elements, part.count[0]);
    const Index first = part.start[0] + (part.count[0] - count) * run / std::max<Index>(runs - 1, 1);
    copy_bytes(device_, host.data(), data() + first * element_.bytes(), count * element_.bytes());
    visit(view_, factors, first, count, [&](Index i, Value value) {
      error += std::norm(get_value(host.data() + i * element_.bytes(), element_) - value);
      norm += 1;
    });
  }
  for (const Line& line : factors) {
    norm *= std::transform_reduce(line.begin(), line.end(), 0.0, std::plus(), [](Value v) { return std::norm(v); }) /
            static_cast<double>(line.size());
  }
  return error <= tolerance_ * tolerance_ * norm;
}

}  // namespace dtfft::detail
