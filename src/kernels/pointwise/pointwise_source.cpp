#include "kernels/pointwise/pointwise_source.hpp"

#include <fmt/format.h>

#include "kernels/compile/source_constants.hpp"

namespace dtfft::detail {
namespace {

/// With room for a launch's last block, and for sums that pass a View's end.
constexpr Index largest_for_int = (Index{1} << 31) - (Index{1} << 20);

Index reach(const View& view) { return offset_range(view).second; }

/// The function from an offset in a View with nested strides to its indices.
std::string decoder(const char* name, const View& view) {
  std::string text = fmt::format("  static __device__ __forceinline__ P {}(Unsigned rest) {{\n    P p{{}};\n", name);
  const Order order = order_of(view);
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    if (view.box.count[*axis] > 1) {
      text += fmt::format("    p.at[{0}] = rest / Unsigned({1}); rest %= Unsigned({1});\n", *axis,
                          view.location.stride[*axis]);
    }
  }
  return text + "    return p;\n  }\n";
}

}  // namespace

PointwiseSource::PointwiseSource(const Stage& stage, const std::optional<TransformArrays>& transform)
    : stage_(stage), transform_(transform) {
  if (const auto* const map = stage.steps.find<RealToRealMap>()) {
    map_ = *map;
  }
  for (const Operand* operand : stage.operands()) {
    for (const View& view : operand->views) {
      const Location& place = view.location;
      if (std::ranges::count(origins_, place.area, &Origin::area) == 0) {
        origins_.push_back({place.area, place.offset, place.offset * operand->stored().bytes()});
      }
    }
  }
  const bool collects = map_ && !map_->spreads();
  const Order order = order_of((collects ? stage.input : stage.output).views[0]);
  const Box box = collects ? stage.input.box.with(map_->fft.axis, 0, map_->fft.length) : stage.output.box;
  walked_ = transform_ ? transform_->out : dense_view(box, order, 0);
  if (map_) {
    map_rows_ = rows_of(*map_);
    const bool sorts = !transform_ && order[0] != map_->fft.axis;
    map_key_ = fmt::format("{} {} {} {} {}", map_->spreads(), static_cast<int>(map_->fft.transform),
                           map_->fft.forward(), map_->fft.length, sorts);
    if (sorts) {
      // Two planes that read the same two planes follow each other, so that the second finds them in the L2 cache.
      std::ranges::stable_sort(map_rows_, {}, [](const MapRow& row) { return std::min(row.from[0], row.from[1]); });
    }
  }
}

/// The function from indices to their Spot. Its choices are selects, not branches; the arithmetic may wrap round for
/// the Views that are not chosen, so it is unsigned.
std::string PointwiseSource::locator(const char* name, const Views& views, const Box& box) const {
  std::string text = fmt::format(
      "  static __device__ __forceinline__ pointwise::Spot<Int> {}(P p) {{\n    pointwise::Spot<Int> s{{-1, 0, "
      "false}};\n",
      name);
  Index covered = 0;
  for (const View& view : views) {
    covered += view.box.volume();
  }
  for (const View& view : views) {
    std::string inside = "true";
    const auto origin = std::ranges::find(origins_, view.location.area, &Origin::area);
    std::string offset =
        fmt::format("Unsigned({}ll)", view.part({box.start, view.box.count}).location.offset - origin->elements);
    for (int axis = 0; axis < axis_count; ++axis) {
      const bool is_default = &view == &views.front() && covered == box.volume();
      if (view.box.count[axis] != box.count[axis] && !is_default) {
        inside += fmt::format(" && Unsigned(p.at[{}] - {}) < {}", axis, view.box.start[axis] - box.start[axis],
                              view.box.count[axis]);
      }
      if (box.count[axis] > 1) {
        offset += fmt::format(" + Unsigned(p.at[{}]) * Unsigned({}ll)", axis, view.location.stride[axis]);
      }
    }
    text += fmt::format("    if ({}) s = {{{}, Int({}), {}}};\n", inside, origin - origins_.begin(), offset, view.zero);
  }
  return text + "    return s;\n  }\n";
}

bool PointwiseSource::fits_int() const {
  Index largest = std::max({reach(walked_), transform_ ? reach(transform_->in) : 0, 2 * stage_.input.box.volume()});
  for (const Operand* operand : stage_.operands()) {
    for (const View& view : operand->views) {
      largest = std::max(largest, reach(view));
    }
  }
  return largest < largest_for_int;
}

std::string PointwiseSource::constants() const {
  const Operand* const multiplier = stage_.multiplier();
  const bool spreads = map_ && map_->spreads();
  const int pair_axis = map_ ? map_->pair_axis : -1;
  const Box& real_lines = (spreads ? stage_.input : stage_.output).box;
  const bool to_real = transform_ && !stage_.output.element.complex;

  SourceConstants source;
  source.alias("Real", real_type(stage_.input.element.precision));
  source.alias("Complex", real_type(stage_.input.element.precision) + "2");
  source.alias("Int", fits_int() ? "int" : "long long");
  source.alias("Unsigned", fits_int() ? "unsigned" : "unsigned long long");
  source.alias("P", "pointwise::Point<Int>");
  source.flag("gathers_complex", stage_.input.element.complex);
  source.flag("scatters_complex", stage_.output.element.complex);
  source.flag("multiplies", multiplier != nullptr);
  source.flag("complex_multiplier", multiplier != nullptr && multiplier->element.complex);
  source.flag("spreads", spreads);
  source.flag("collects", map_ && !spreads);
  source.flag("sums_two", std::ranges::any_of(map_rows_, [](const MapRow& row) { return row.weight[1] != 0.0; }));
  source.integer("axis", map_ ? map_->fft.axis : 0);
  source.integer("pair_axis", pair_axis);
  source.integer("map_slot", std::ssize(origins_));
  source.integer("threads", threads);
  source.integer("per_thread", per_thread);
  source.integer("pair_end", pair_axis < 0 ? 0 : real_lines.count[pair_axis], "Int");
  source.integer("real_length", to_real ? stage_.output.box.count[0] : 0, "Int");
  source.integer("volume", volume(), "Int");
  source.real("scale", stage_.scale);
  return source.text();
}

std::string PointwiseSource::preamble() const {
  const Operand* const multiplier = stage_.multiplier();
  std::string text = "#include \"pointwise.cuh\"\nnamespace {\nstruct S {\n" + constants();
  text += locator("in_gather", stage_.input.views, stage_.input.box);
  text += locator("in_scatter", stage_.output.views, stage_.output.box);
  text += locator("in_multiplier", multiplier == nullptr ? Views{} : multiplier->views, stage_.output.box);
  text += decoder("point_in", transform_ ? transform_->in : walked_);
  text += decoder("point_out", walked_);
  return text + "};\n}\n";
}

std::string PointwiseSource::elementwise() const {
  return preamble() +
         "extern \"C\" __global__ void __launch_bounds__(S::threads) elementwise(const void* table) {\n  "
         "pointwise::Stage<S>::elementwise(table);\n}\n";
}

std::string PointwiseSource::load_callback() const {
  return preamble() +
         "__device__ S::Complex load_element(void*, unsigned long long offset, void* table, void*) {\n"
         "  S::P p = S::point_in(offset);\n  return pointwise::Stage<S>::load(table, p);\n}\n";
}

std::string PointwiseSource::store_callback() const {
  return preamble() +
         fmt::format(
             "__device__ void store_element(void*, unsigned long long offset, S::{} value, void* table, void*) {{\n"
             "  pointwise::Stage<S>::store(table, S::point_out(offset), {});\n}}\n",
             stage_.output.element.complex ? "Complex" : "Real",
             stage_.output.element.complex ? "value" : "{value, 0}");
}

}  // namespace dtfft::detail
