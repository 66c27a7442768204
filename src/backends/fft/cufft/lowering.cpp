#include "backends/fft/cufft/lowering.hpp"

#include <iterator>
#include <utility>

#include "backends/device/gpu_lowering.hpp"
#include "backends/fft/cufft/call.hpp"
#include "backends/fft/cufft/layout.hpp"
#include "kernels/fft/gpu/core_steps.hpp"
#include "kernels/pointwise/pointwise_source.hpp"

namespace dtfft::detail {
namespace {

/// Several cuFFT calls beat a Copy and one call if they are few, or each large enough to fill the GPU.
constexpr Index few_calls = 4;
constexpr Index elements_to_fill_gpu = Index{1} << 19;

/// Stands in a View for an Area that is yet to be made.
constexpr int new_area = -1;

bool is_addressable(const CufftCall& call, Fusion fusion, bool by_callbacks) {
  const auto layout = cufft_layout(call.ffts, call.in, call.out);
  if (!layout || (fusion == Fusion::none && (layout->axes[0].in != 1 || layout->axes[0].out != 1))) {
    return false;
  }
  const Index calls = layout->calls.count;
  if (by_callbacks) {  // A callback learns its indices from an offset within one call.
    return calls == 1 && is_nested(call.in) && is_nested(call.out);
  }
  return calls <= few_calls || call.in.box.volume() / calls >= elements_to_fill_gpu;
}

/// The cuFFT of CUDA 13.3 can give wrong results with a callback on the real side of such a transform. The rule holds
/// for every version, so that a plan on paper is the plan that runs.
bool forbids_real_callback(const AxisFft& fft) {
  constexpr Index least_length = 4096;
  constexpr Index least_prime = 127;
  return fft.halves && fft.length >= least_length && !has_factors_up_to(least_prime - 1, fft.length);
}

/// `stage_` is what is left to do: a Stage that is added may take over its input and its scale.
class CufftLowering {
 public:
  CufftLowering(const EngineContext& context, Stage stage, Schedule& schedule)
      : stage_(std::move(stage)),
        fusion_(context.fusion),
        transforms_(context.options.transforms),
        input_is_disposable_(!context.options.preserve_input && !context.options.in_place),
        schedule_(schedule) {}

  std::vector<Stage> lower() && {
    if (stage_.ffts().front().is_fourier()) {
      lower_fourier();
    } else {
      lower_real_to_real();
    }
    return std::move(lowered_);
  }

 private:
  [[nodiscard]] bool is_scratch(const View& view) const { return !schedule_.is_callers(view); }
  [[nodiscard]] bool is_real() const { return stage_.input.element != stage_.output.element; }
  [[nodiscard]] bool is_complex_to_real() const { return is_real() && stage_.input.element.complex; }
  [[nodiscard]] bool has_whole_lines() const { return std::ranges::all_of(stage_.ffts(), &AxisFft::is_whole); }
  [[nodiscard]] bool multiplies_or_scales() const { return stage_.multiplier() != nullptr || stage_.scale != 1; }
  [[nodiscard]] bool reads_input(const CufftCall& call) const { return call.reads(stage_.input); }
  [[nodiscard]] bool writes_output(const CufftCall& call) const { return call.writes(stage_.output); }

  [[nodiscard]] bool fits_callback(const Operand& operand) const {
    return fusion_ == Fusion::callbacks && operand.views.size() <= most_pointwise_views;
  }

  /// The Stage of a call, which follows `steps`. It has neither the multiplier nor the scale.
  [[nodiscard]] Stage call_stage(Operand input, Operand output, const CufftCall& call, StageSteps steps = {}) const {
    for (const AxisFft& fft : call.ffts) {
      steps.append(fft);
    }
    return {.name = stage_.name,
            .input = std::move(input),
            .output = std::move(output),
            .steps = std::move(steps),
            .engine = Engine::cufft,
            .temporaries = {call.in, call.out}};
  }

  /// Adds the Stage that multiplies, scales and writes the output. If it cannot reach so many Views, a Copy follows.
  void add_last(Stage last, const Order& order) {
    if (const Operand* const multiplier = stage_.multiplier()) {
      last.steps.append(Multiply{*multiplier});
    }
    last.scale = stage_.scale;
    if (last.is_copy() || last.output.views.size() <= most_pointwise_views) {
      lowered_.push_back(std::move(last));
      return;
    }
    Stage pack = pack_from(last, schedule_.add_temporary(last.output.box, order, last.output.element), stage_.name);
    lowered_.push_back(std::move(last));
    lowered_.push_back(std::move(pack));
  }

  /// The axis along which two real lines share an FFT, or -1. A NaN or a far larger value in one would spoil the other,
  /// so it is an axis that the plan transforms, and mixes anyway.
  [[nodiscard]] int pair_axis(const Order& order, int line_axis) const {
    if (stage_.input.element.complex) {
      return -1;
    }
    for (const int axis : order) {
      const bool is_transformed = axis < std::ssize(transforms_) && transforms_[axis] != Transform::none;
      if (axis != line_axis && is_transformed && stage_.input.box.count[axis] > 1) {
        return axis;
      }
    }
    return -1;
  }

  /// Of two real lines that share an FFT, each takes up round-off from the other. So a line of zeros is written anew.
  void renew_zero_slot(int axis) {
    for (const AxisFft& earlier : stage_.zero_slots) {
      if (earlier.axis == axis) {
        stage_.output.views = with_zero_slot(stage_.output.views, earlier);
      }
    }
  }

  void lower_real_to_real() {
    const AxisFft fft = stage_.ffts().front();
    const Order order = order_with_slowest({fft.axis});
    if (stage_.input.views.size() > most_pointwise_views) {
      lowered_.push_back(unpack_into(stage_, schedule_.add_temporary(stage_.input.box, order, stage_.input.element)));
    }

    const Index length = spread_length(fft);
    RealToRealMap map{RealToRealMap::Side::spread, fft};
    Box box = stage_.input.box.with(fft.axis, 0, length);
    map.pair_axis = pair_axis(order, fft.axis);
    if (map.pair_axis >= 0) {
      box.count[map.pair_axis] = ceil_div(box.count[map.pair_axis], 2);
    }
    const Element complex{stage_.input.element.precision, true};
    const View view = schedule_.add_temporary(box, order, complex);
    const Operand lines{box, complex, {view}};

    const CufftCall call{{{.axis = fft.axis, .length = length, .low = length, .slots = length}}, view, view};
    if (length > 1 && fits_callback(stage_.input)) {
      lowered_.push_back(call_stage(stage_.input, lines, call, {map}));
    } else {
      lowered_.push_back({stage_.name + " spread", stage_.input, lines, {map}});
      if (length > 1) {
        lowered_.push_back(call_stage(lines, lines, call));
      }
    }
    renew_zero_slot(map.pair_axis);
    map.side = RealToRealMap::Side::collect;
    add_last({stage_.name + " collect", lines, stage_.output, {map}}, order);
  }

  [[nodiscard]] bool may_overwrite(const View& source) const { return is_scratch(source) || input_is_disposable_; }

  /// The input, if cuFFT may read it where it lies. Complex to real, it overwrites its input.
  [[nodiscard]] std::optional<View> readable_input() const {
    const std::optional<View> source = sole_view(stage_.input.views, stage_.input.box);
    return source && is_complex_to_real() && !may_overwrite(*source) ? std::nullopt : source;
  }

  /// The output, if cuFFT may write it where it lies. Complex to real, it may use the gaps between the lines.
  [[nodiscard]] std::optional<View> writable_output() const {
    const std::optional<View> target = sole_view(stage_.output.views, stage_.output.box);
    if (!target || schedule_.areas[target->location.area].inbox >= 0) {
      return std::nullopt;
    }
    const bool has_padding = schedule_.is_callers(*target) && schedule_.arrays[target->location.area].gaps_are_padding;
    const bool has_gaps_to_keep = !is_contiguous(*target, order_of(*target)) && !has_padding;
    return is_complex_to_real() && has_gaps_to_keep ? std::nullopt : target;
  }

  /// The call with as few Copies around it as the strides allow.
  [[nodiscard]] CufftCall best_call(bool by_callbacks) const {
    const AxisFfts& ffts = stage_.ffts();
    const auto fresh = [](const Operand& operand, const Order& order) {
      return dense_view(operand.box, order, new_area);
    };
    const std::optional<View> source = readable_input();
    const std::optional<View> target = writable_output();
    std::vector<CufftCall> calls;
    if (source && target) {
      calls.push_back({ffts, *source, *target});
    }
    if (source) {
      calls.push_back(
          {ffts, *source, may_overwrite(*source) && !is_real() ? *source : fresh(stage_.output, order_of(*source))});
    }
    if (target) {
      calls.push_back({ffts, is_real() ? fresh(stage_.input, order_of(*target)) : *target, *target});
    }
    for (const CufftCall& call : calls) {
      if (is_addressable(call, fusion_, by_callbacks)) {
        return call;
      }
    }
    const Order order = fusion_ == Fusion::none ? order_from(axes_of(ffts)) : order_with_slowest(axes_of(ffts));
    return {ffts, fresh(stage_.input, order), fresh(stage_.output, order)};
  }

  [[nodiscard]] CufftCall choose_call() const {
    const CufftCall plain = best_call(false);
    const bool moves_by_callback = fusion_ == Fusion::callbacks && !(reads_input(plain) && writes_output(plain));
    return multiplies_or_scales() || moves_by_callback ? best_call(true) : plain;
  }

  /// Makes the Areas that a call lacks. A complex one that lacks both runs in place.
  void add_areas(CufftCall& call) {
    const auto add = [&](const Operand& operand) {
      return schedule_.add_area({.element = operand.element, .elements = operand.box.volume()});
    };
    int& in = call.in.location.area;
    int& out = call.out.location.area;
    if (in == new_area && out == new_area && !is_real()) {
      in = out = add(stage_.input);
    }
    in = in == new_area ? add(stage_.input) : in;
    out = out == new_area ? add(stage_.output) : out;
  }

  /// Real to complex, cuFFT reads pairs. Complex to real over several axes, it needs its input made Hermitian first.
  [[nodiscard]] bool can_load_by_callback(const CufftCall& call) const {
    return !is_real() || (is_complex_to_real() && call.ffts.size() == 1 && (writes_output(call) || !has_whole_lines()));
  }

  /// With callbacks on both sides, the input, cuFFT's own array and the output are all alive at once.
  [[nodiscard]] bool would_hold_three_fields(const CufftCall& call) const {
    return !writes_output(call) && fits_callback(stage_.output) && is_scratch(stage_.input.views[0]) &&
           is_scratch(stage_.output.views[0]) && has_whole_lines();
  }

  /// Whether cuFFT can reach the input neither by itself nor through a callback.
  [[nodiscard]] bool needs_unpacking(const CufftCall& call) const {
    const bool by_callback =
        fits_callback(stage_.input) && can_load_by_callback(call) && !would_hold_three_fields(call);
    return !reads_input(call) && !by_callback;
  }

  /// The same for the output, with its multiplier and scale.
  [[nodiscard]] bool needs_stage_after(const CufftCall& call) const {
    if (writes_output(call) && !multiplies_or_scales()) {
      return false;
    }
    const bool fits = writes_output(call) ? fusion_ != Fusion::none : fits_callback(stage_.output);
    const bool forbidden = is_complex_to_real() && std::ranges::any_of(call.ffts, forbids_real_callback);
    return !fits || forbidden;
  }

  /// The Stage after a call that does not finish the work itself.
  [[nodiscard]] Stage stage_after(const CufftCall& call) const {
    const Operand& output = stage_.output;
    std::string verb = writes_output(call) ? "scale after " : "pack after ";
    if (stage_.multiplier() != nullptr) {
      verb = "finish ";
    }
    return copy_stage(verb + stage_.name, output.box, output.element, {call.out}, output.views);
  }

  void lower_fourier() {
    CufftCall call = choose_call();
    add_areas(call);
    if (needs_unpacking(call)) {
      lowered_.push_back(unpack_into(stage_, call.in));  // It takes the scale, which the output then need not.
    }
    Stage transform = call_stage(stage_.input, stage_.output, call);
    if (needs_stage_after(call)) {
      transform.output.views = {call.out};
      lowered_.push_back(std::move(transform));
      add_last(stage_after(call), order_of(call.out));
    } else {
      add_last(std::move(transform), natural_order);
    }
  }

  Stage stage_;
  Fusion fusion_;
  const std::vector<Transform>& transforms_;
  bool input_is_disposable_;
  Schedule& schedule_;
  std::vector<Stage> lowered_;
};

bool ends_real_after_other_axes(const Stage& stage) {
  const AxisFfts& ffts = stage.ffts();
  return ffts.size() > 1 && ffts.back().halves && !ffts.back().forward();
}

/// A Stage's first transform into a new Area, and the rest from there. The one that needs a kernel anyway scales.
std::array<Stage, 2> with_first_axis_apart(const Stage& stage, Schedule& schedule) {
  const Operand& input = stage.input;
  const Operand between{input.box, input.element, {schedule.add_temporary(input.box, natural_order, input.element)}};
  Stage first{.name = "", .input = input, .output = between, .steps = {stage.ffts().front()}};
  Stage rest{.name = "", .input = between, .output = stage.output};
  for (std::size_t i = 1; i < stage.ffts().size(); ++i) {
    rest.steps.append(stage.ffts()[i]);
  }
  first.name = first.steps.text();
  rest.name = rest.steps.text();
  if (stage.ffts().front().is_whole() && stage.output.views.size() > 1) {
    rest.scale = stage.scale;
  } else {
    first.scale = stage.scale;
  }
  return {std::move(first), std::move(rest)};
}

}  // namespace

std::vector<Stage> lower_for_cufft(const EngineContext& context, const Stage& stage, Schedule& schedule) {
  if (!ends_real_after_other_axes(stage) || !schedule.is_callers(stage.input.views.front())) {
    return CufftLowering(context, stage, schedule).lower();
  }
  // One call would destroy the caller's input. Unlike a Copy, a call for the first axis costs no pass.
  std::vector<Stage> lowered;
  for (Stage& part : with_first_axis_apart(stage, schedule)) {
    std::ranges::move(CufftLowering(context, std::move(part), schedule).lower(), std::back_inserter(lowered));
  }
  return lowered;
}

bool cufft_runs_in_place(const Stage& stage, Fusion fusion) {
  if (ends_real_after_other_axes(stage)) {
    return true;  // Its first axis takes all of the input elsewhere.
  }
  const auto in = sole_view(stage.input.views, stage.input.box);
  const auto out = sole_view(stage.output.views, stage.output.box);
  const Index ratio = stage.output.element.bytes() / stage.input.element.bytes();
  if (!in || !out || !stage.ffts().front().is_fourier() || ratio == 0 ||
      !is_addressable({stage.ffts(), *in, *out}, fusion, true)) {
    return false;
  }
  bool alike = in->location.offset == out->location.offset * ratio;
  for (int axis = 0; axis < axis_count; ++axis) {
    const Index stride = out->location.stride[axis] * (axis == 0 ? 1 : ratio);
    alike = alike && (in->box.count[axis] == 1 || in->location.stride[axis] == stride);
  }
  return alike;
}

}  // namespace dtfft::detail
