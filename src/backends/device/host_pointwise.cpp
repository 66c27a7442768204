#include "backends/device/host_pointwise.hpp"

#include <algorithm>
#include <bit>

#include "geometry/formula/totals.hpp"

namespace dtfft::detail {
namespace {

/// Takes one point at a time.
class HostPointwise final : public BoundStage {
 public:
  explicit HostPointwise(const Stage& stage)
      : stage_(stage), step_(*stage_.pointwise()), program_(*step_.program), values_(program_.instructions.size()) {}

  void run(const RunContext& context) override {
    for (Index n = 0; n < step_.points.volume(); ++n) {
      Point point = step_.points.start;
      for (Index axis = 0, rest = n; axis < axis_count; rest /= step_.points.count[axis++]) {
        point[axis] += rest % step_.points.count[axis];
      }
      run_at(point, context);
    }
  }

 private:
  static const View* view_at(const Operand& operand, const Point& point) {
    const auto holds = [&](const View& view) { return !intersect(view.box, {point, {1, 1, 1, 1}}).empty(); };
    const auto found = std::ranges::find_if(operand.views, holds);
    return found == operand.views.end() ? nullptr : &*found;
  }

  static std::byte* address(const Operand& operand, const Point& point, int part, Addresses areas) {
    const Location place = view_at(operand, point)->part({point, {}}).location;
    return areas[place.area] + place.offset * operand.stored().bytes() + part * Index{operand.stored().real_bytes()};
  }

  static double load(const Operand& operand, const Point& point, int part, Addresses areas) {
    const std::byte* const from = address(operand, point, part, areas);
    return operand.stored().precision == Precision::float32 ? *reinterpret_cast<const float*>(from)
                                                            : *reinterpret_cast<const double*>(from);
  }

  void store(const Operand& operand, const Point& point, Parts value, double scale, Addresses areas) const {
    for (int part = 0; part < (operand.element.complex ? 2 : 1); ++part) {
      std::byte* const to = address(operand, point, part, areas);
      const double number = scale * values_[part == 0 ? value.re : value.im];
      if (operand.stored().precision == Precision::float32) {
        *reinterpret_cast<float*>(to) = static_cast<float>(number);
      } else {
        *reinterpret_cast<double*>(to) = number;
      }
    }
  }

  static Point of_field(Point point, Index field) {
    point[batch_axis] += field;
    return point;
  }

  [[nodiscard]] double value_of(const Instruction& in, const Point& point, const RunContext& context) const {
    const auto operand = [&](int which) { return in.operands[which] == no_value ? 0 : values_[in.operands[which]]; };
    switch (in.op) {
      case Op::constant:
        return in.constant;
      case Op::number:
        return context.numbers[program_.numbers[in.index]];
      case Op::coordinate:
        return static_cast<double>(point[in.index] - (point[in.index] > in.last_positive ? in.period : 0));
      case Op::array:
        return load(step_.arrays[in.index], point, in.part, context.areas);
      case Op::field:
        return load(stage_.input, of_field(point, in.index), in.part, context.areas);
      default:
        return calculate(in.op, operand(0), operand(1), operand(2));
    }
  }

  void run_at(const Point& point, const RunContext& context) {
    const bool is_single = stage_.input.element.precision == Precision::float32;
    for (std::size_t i = 0; i < values_.size(); ++i) {
      const double value = value_of(program_.instructions[i], point, context);
      values_[i] = is_single ? static_cast<float>(value) : value;
    }
    for (Index field = 0; field < std::ssize(program_.outputs); ++field) {
      store(stage_.output, of_field(point, field), program_.outputs[field], stage_.scale, context.areas);
    }
    for (const Program::Store& stored : program_.stores) {
      store(step_.arrays[stored.array], point, stored.value, 1, context.areas);
    }
    for (const Program::Reduction& reduction : program_.reductions) {
      const double bin = reduction.bin == no_value ? 0 : values_[reduction.bin];
      if (bin > -1 && bin < static_cast<double>(reduction.count)) {
        std::uint64_t& total = context.totals[reduction.first + static_cast<Index>(bin)];
        const double value = values_[reduction.value];
        total = reduction.op == Op::maximum ? std::max(total, maximum_key(value))
                                            : std::bit_cast<std::uint64_t>(std::bit_cast<double>(total) + value);
      }
    }
  }

  Stage stage_;
  const Pointwise& step_;
  const Program& program_;
  std::vector<double> values_;
};

}  // namespace

std::unique_ptr<BoundStage> bind_host_pointwise(const Stage& stage) { return std::make_unique<HostPointwise>(stage); }

}  // namespace dtfft::detail
