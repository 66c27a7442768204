#pragma once

#include <deque>
#include <functional>
#include <string>
#include <string_view>

#include "plans/schedule/scheduler.hpp"
#include "support/oracle.hpp"
#include "support/random.hpp"

namespace dtfft::test {

/// The plans of all ranks in one process, as far as their Schedules.
class PaperPlan {
 public:
  /// `bricks` are the spaces that get a random Layout of the caller's.
  PaperPlan(const Problem& problem, const detail::Choices& choices, const std::vector<int>& node_of,
            const std::vector<Space>& bricks = {}, std::uint64_t seed = 1);

  /// `add_layouts` gives a rank its own.
  PaperPlan(const Problem& problem, const detail::Choices& choices, std::vector<int> node_of,
            const std::function<void(Problem& own, int rank)>& add_layouts);

  [[nodiscard]] const Problem& problem() const { return problem_; }
  [[nodiscard]] int ranks() const { return static_cast<int>(node_of_.size()); }
  [[nodiscard]] const Layout& layout(int rank, Space space) const { return spaces_[rank].layout(space); }
  [[nodiscard]] std::vector<detail::Schedule> schedules(Operation operation) const;
  [[nodiscard]] std::vector<detail::Schedule> schedules(std::string_view formula) const;
  [[nodiscard]] std::string text() const;

  std::optional<Index> fields{};  ///< In arrays of their own.
  detail::WorkspaceSaving saving{};
  detail::GpuProfile gpu = detail::named_gpu("h100");

 private:
  [[nodiscard]] std::vector<detail::Schedule> schedules_of(const detail::Task& task) const;

  Problem problem_;
  detail::Choices choices_;
  std::vector<int> node_of_;
  std::deque<detail::Problem> problems_;
  std::deque<detail::Spaces> spaces_;
};

/// A small plan for a GPU, with any features and any Choices.
PaperPlan random_gpu_plan(Random& random, Engine engine);

}  // namespace dtfft::test
