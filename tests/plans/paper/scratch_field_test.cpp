// The check that a candidate plan must pass before it is timed.
#include "plans/run/scratch_field.hpp"

#include <gtest/gtest.h>

#include <cmath>

namespace dtfft::detail {
namespace {

TEST(ScratchField, NoticesAWrongAMisplacedAndAnUnwrittenElement) {
  const Problem problem({12, 10, 9}, Kind::c2c, Precision::float64, {.batch = 2}, 1, 0);
  const Layout layout = dense_layout({{}, problem.extents(Space::physical)}, order_from({1}), {{{1}, {0}, {2}}});
  const Reference reference = reference_for(problem);
  const ScratchField field(problem, Space::physical, layout);
  auto* const values = reinterpret_cast<std::complex<double>*>(field.data());
  const Index victim = layout.size + layout.at(7, 3, 8);

  field.fill(reference.input);
  EXPECT_TRUE(field.holds(reference.input));
  EXPECT_FALSE(field.holds(reference.spectrum));
  for (const std::complex<double> wrong : {values[victim] * 1.001, values[victim + 1], {}, {NAN, 0}}) {
    field.fill(reference.input);
    values[victim] = wrong;
    EXPECT_FALSE(field.holds(reference.input)) << wrong;
  }
}

}  // namespace
}  // namespace dtfft::detail
