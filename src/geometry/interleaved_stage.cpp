#include "geometry/interleaved_stage.hpp"

#include <algorithm>
#include <cstdint>
#include <map>

namespace dtfft::detail {
namespace {

/// Whether `next` is `view` for the field that comes so many `fields` later.
bool is_later_field(const View& view, const View& next, int fields) {
  View expected = view.shifted({0, 0, 0, fields});
  expected.location.area += fields;
  return view.box.count[batch_axis] == 1 && same_location(expected, next);
}

/// Puts one View in place of those of all fields. Nothing happens unless all fields have the same Views.
std::optional<InterleavedStage::Fields> join_fields(Operand& operand, const Schedule& schedule) {
  const auto interleaves = [&](const View& view) {
    return schedule.is_callers(view) && schedule.arrays[view.location.area].may_interleave;
  };
  std::map<int, Views> by_area;
  for (const View& view : operand.views) {
    if (interleaves(view)) {
      by_area[view.location.area].push_back(view);
    }
  }
  if (by_area.size() < 2) {
    return std::nullopt;
  }
  const int first_area = by_area.begin()->first;
  int count = 0;
  for (const auto& field : by_area) {
    const auto follows = [&](const View& view, const View& next) { return is_later_field(view, next, count); };
    if (!std::ranges::equal(by_area.begin()->second, field.second, follows)) {
      return std::nullopt;
    }
    ++count;
  }
  std::erase_if(operand.views, [&](const View& view) { return interleaves(view) && view.location.area != first_area; });
  for (View& view : operand.views) {
    if (interleaves(view)) {
      view.box.count[batch_axis] = count;
      view.location.stride[batch_axis] = 1;
    }
  }
  return InterleavedStage::Fields{first_area, count, operand.stored().bytes()};
}

}  // namespace

std::optional<InterleavedStage> InterleavedStage::of(const Stage& stage, const Schedule& schedule) {
  if (std::ranges::none_of(schedule.arrays, &CallerArray::may_interleave)) {
    return std::nullopt;
  }
  InterleavedStage interleaved{stage};
  for (Operand* operand : {&interleaved.batch.input, &interleaved.batch.output}) {
    if (const std::optional<Fields> joined = join_fields(*operand, schedule)) {
      interleaved.fields.push_back(*joined);
    }
  }
  return interleaved.fields.empty() ? std::nullopt : std::optional(std::move(interleaved));
}

bool InterleavedStage::fits(Addresses areas) const {
  const auto address = [&](int area) { return reinterpret_cast<std::uintptr_t>(areas[area]); };
  for (const auto& [first, count, bytes] : fields) {
    for (int field = 1; field < count; ++field) {
      if (address(first + field) != address(first) + field * bytes) {
        return false;
      }
    }
  }
  return true;
}

}  // namespace dtfft::detail
