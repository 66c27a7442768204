// The default layouts of a GPU plan are those of release 1, which tests/release1/stored/gpu_layouts.txt holds.
#include <fmt/format.h>
#include <gtest/gtest.h>

#include <fstream>

#include "plans/schedule/spaces.hpp"
#include "support/case.hpp"
#include "support/names.hpp"

namespace dtfft::test {
namespace {

/// In the format of tests/release1/print_layouts.cpp.
std::string gpu_layouts_of(const std::string& description) {
  const auto words = detail::split(description, " ");
  const Options options = parse_options("device=cuda" + description.substr(words[0].size() + 1 + words[1].size()));
  const Grid grid = options.grid.value();
  std::string text;
  for (int rank = 0; rank < grid.p * grid.q; ++rank) {
    const detail::Problem problem(parse_dims(words[0]), detail::parse_name<Kind>(words[1], "a kind"),
                                  Precision::float64, options, grid.p * grid.q, rank);
    const detail::Spaces spaces(problem, grid, rank);
    for (const Space space : std::span(detail::all_spaces).first(5)) {
      if (const Layout& layout = spaces.layout(space); space != Space::z_pencil || problem.dims.size() == 3) {
        text += fmt::format(" {}/{}/{}/{}/{}", fmt::join(layout.start, ","), fmt::join(layout.count, ","),
                            fmt::join(layout.stride, ","), layout.offset, layout.size);
      }
    }
  }
  return text;
}

TEST(Spaces, AGpuPlanHasTheDefaultLayoutsOfRelease1) {
  std::ifstream table(GPU_LAYOUTS);
  int cases = 0;
  for (std::string line; std::getline(table, line); ++cases) {
    const std::string description = line.substr(0, line.find(" :"));
    EXPECT_EQ(description + " :" + gpu_layouts_of(description), line);
  }
  EXPECT_GT(cases, 20);
}

}  // namespace
}  // namespace dtfft::test
