// The default layouts of a GPU plan are those of earlier releases, which tests/releases holds.
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>

#include <fstream>

#include "plans/schedule/route/spaces.hpp"
#include "support/case.hpp"
#include "support/names.hpp"

namespace dtfft::test {
namespace {

/// In the format of tests/releases/print_layouts.cpp.
std::string gpu_layouts_of(const std::string& description, std::size_t space_count) {
  const auto words = detail::split(description, " ");
  const Options options = parse_options("device=cuda" + description.substr(words[0].size() + 1 + words[1].size()));
  const Grid grid = options.grid.value();
  std::string text;
  for (int rank = 0; rank < grid.p * grid.q; ++rank) {
    const detail::Problem problem(parse_dims(words[0]), detail::parse_name<Kind>(words[1], "a kind"),
                                  Precision::float64, options, grid.p * grid.q, rank);
    const detail::Spaces spaces(problem, grid, rank);
    for (const Space space : std::span(detail::all_spaces).first(space_count)) {
      if (problem.dims.size() == 3 || (space != Space::z_pencil && space != Space::physical_z_pencil)) {
        const Layout& layout = spaces.layout(space);
        text += fmt::format(" {}/{}/{}/{}/{}", fmt::join(layout.start, ","), fmt::join(layout.count, ","),
                            fmt::join(layout.stride, ","), layout.offset, layout.size);
      }
    }
  }
  return text;
}

void expect_gpu_layouts_of_release(int release, std::size_t space_count) {
  std::ifstream table(fmt::format("{}/{}/stored/gpu_layouts.txt", RELEASES_DIR, release));
  int cases = 0;
  for (std::string line; std::getline(table, line); ++cases) {
    const std::string description = line.substr(0, line.find(" :"));
    EXPECT_EQ(description + " :" + gpu_layouts_of(description, space_count), line);
  }
  EXPECT_GT(cases, 20);
}

TEST(Spaces, AGpuPlanHasTheDefaultLayoutsOfRelease1) { expect_gpu_layouts_of_release(1, 5); }

TEST(Spaces, AGpuPlanHasTheDefaultLayoutsOfRelease2) { expect_gpu_layouts_of_release(2, 8); }

}  // namespace
}  // namespace dtfft::test
