#pragma once

#include <gtest/gtest.h>

#include <cmath>

#include "kernels/peer_cases.hpp"
#include "support/oracle.hpp"
#include "support/random.hpp"

namespace dtfft::test {

/// A PeerCase with a random input, and all its Areas in one block of the host's memory.
class PeerStage {
 public:
  PeerStage(const detail::PeerCase& one, const detail::GpuProfile& gpu) : schedule(one.schedule(gpu)), case_(one) {
    for (const detail::Area& area : schedule.areas) {
      origins_.push_back(std::ssize(memory));
      memory.resize(memory.size() + detail::round_up(area.bytes(), 256), std::byte{0xff});
    }
    Random random(1);
    for_each_line([&](const detail::Point& first) {
      // The oracle takes no time for zeros. A few points and a few waves leave none in the input or the output.
      const Index length = one.count[one.axis];
      const std::vector<Value> points = mostly_zeros(length, 1, random);
      const std::vector<Value> modes = mostly_zeros(length, 1 / std::sqrt(static_cast<double>(length)), random);
      const std::vector<Value> waves = direct_line(Transform::dft, Direction::backward, false, length, modes);
      expected_.push_back(direct_line(Transform::dft, Direction::forward, false, length, points));
      for (Index n = 0; n < length; ++n) {
        put_value(&memory[place_of(stage().input, first, n)], one.precision, true, points[n] + waves[n]);
        expected_.back()[n] += modes[n] * static_cast<long double>(length);
      }
    });
  }

  [[nodiscard]] const detail::Stage& stage() const { return schedule.stages.front(); }

  /// In a copy of `memory`.
  [[nodiscard]] std::vector<std::byte*> addresses(std::byte* copy) const {
    std::vector<std::byte*> all(origins_.size());
    std::ranges::transform(origins_, all.begin(), [&](Index origin) { return copy + origin; });
    return all;
  }

  void expect_transformed(const std::vector<std::byte>& after) const {
    const double tolerance = case_.precision == Precision::float32 ? 1e-4 : 1e-12;
    auto expected = expected_.begin();
    Index wrong = 0;
    for_each_line([&](const detail::Point& first) {
      for (Index n = 0; n < std::ssize(*expected); ++n) {
        const Value found = get_value(&after[place_of(stage().output, first, n)], case_.precision, true);
        wrong += std::abs(found - (*expected)[n]) <= tolerance ? 0 : 1;
      }
      ++expected;
    });
    EXPECT_EQ(wrong, 0) << case_.count[case_.axis] << " points along axis " << case_.axis << " in " << case_.peers
                        << " blocks, of which " << case_.mapped_peers << " have an Area";
  }

  detail::Schedule schedule;
  std::vector<std::byte> memory;

 private:
  static std::vector<Value> mostly_zeros(Index length, double size, Random& random) {
    std::vector<Value> line(length);
    for (int i = 0; i < 2; ++i) {
      line[random.between(0, length - 1)] = {size * random.real(), size * random.real()};
    }
    return line;
  }

  template <class Visit>
  void for_each_line(const Visit& visit) const {
    const int other = 3 - case_.axis;
    detail::Point first{};
    for (first[3] = 0; first[3] < case_.count[3]; ++first[3]) {
      for (first[other] = 0; first[other] < case_.count[other]; ++first[other]) {
        for (first[0] = 0; first[0] < case_.count[0]; ++first[0]) {
          visit(first);
        }
      }
    }
  }

  [[nodiscard]] Index place_of(const detail::Operand& side, detail::Point point, Index n) const {
    point[case_.axis] = n;
    const auto view = std::ranges::partition_point(
        side.views, [&](const detail::View& earlier) { return earlier.box.end(case_.axis) <= n; });
    return origins_[view->location.area] + view->part({point, {}}).location.offset * side.element.bytes();
  }

  detail::PeerCase case_;
  std::vector<Index> origins_;
  std::vector<std::vector<Value>> expected_;
};

}  // namespace dtfft::test
