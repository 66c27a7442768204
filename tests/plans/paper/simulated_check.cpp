#include "plans/paper/simulated_check.hpp"

#include <gtest/gtest.h>

#include <cmath>

#include "support/names.hpp"

namespace dtfft::test {
namespace {

Values random_values(const Problem& problem, Space space, Index batch, bool complex, Random& random) {
  Values values{problem.extents(space), batch};
  for (Value& value : values.data) {
    value = {random.real(), complex ? random.real() : 0};
  }
  return values;
}

/// A buffer that holds a rank's part of `values`, and NaN everywhere else.
std::vector<long double> local_part(const Values& values, const Layout& layout, bool complex) {
  const Index width = complex ? 2 : 1;
  std::vector<long double> numbers(layout.size * values.batch * width, NAN);
  for (Index field = 0; field < values.batch; ++field) {
    layout.for_each([&](Cell cell) {
      const Value value = values.data[values.index({cell.x, cell.y, cell.z}, field)];
      const std::array parts{value.real(), value.imag()};
      std::copy_n(parts.begin(), width, &numbers[(cell.index + field * layout.size) * width]);
    });
  }
  return numbers;
}

/// Separate fields each start on a complex number, as a plan sees to before it runs a Schedule on a GPU.
Layout stored_layout(const PaperPlan& plan, int rank, Space space) {
  Layout layout = plan.layout(rank, space);
  layout.size += plan.fields && !plan.problem().is_complex(space) ? layout.size % 2 : 0;
  return layout;
}

// The buffers of a simulated rank. Here even separate fields follow each other in one.
constexpr Index input_buffer = 0;
constexpr Index output_buffer = 1;
constexpr Index multiplier_buffer = 2;

/// Moves the caller's Areas to where a part of the batch lies in those buffers.
void move_to_part(detail::Schedule& schedule, const PaperPlan& plan, int rank, Operation operation, Index part) {
  const detail::Task task(operation, {.fields = plan.fields});
  std::vector<std::pair<Index, Index>> places;  // For each buffer of the call, ours and the bytes into it.
  for (int index = 0; index < task.parameter_count(); ++index) {
    const detail::Parameter parameter = task.parameter(index);
    const Index bytes = stored_layout(plan, rank, parameter.space).size * plan.problem().element_bytes(parameter.space);
    const Index read_from = parameter.is_shared() ? multiplier_buffer : input_buffer;
    for (Index field = 0; field < task.arrays_of(parameter); ++field) {
      places.emplace_back(parameter.is_output() ? output_buffer : read_from, field * bytes);
    }
  }
  const auto place_of = [&](const detail::CallerArray& array) {
    return places.at(array.buffer + part * array.buffers_per_part);
  };
  for (detail::Area& area : schedule.areas) {
    if (area.home == detail::Area::Home::caller) {
      const detail::CallerArray& array = schedule.arrays[area.array];
      area.offset += place_of(array).second + part * array.bytes_per_part;
    }
  }
  for (detail::CallerArray& array : schedule.arrays) {
    array.buffer = place_of(array).first;
  }
}

std::vector<detail::Schedule> for_part(std::vector<detail::Schedule> schedules, const PaperPlan& plan,
                                       Operation operation, Index part) {
  for (int rank = 0; rank < plan.ranks(); ++rank) {
    move_to_part(schedules[rank], plan, rank, operation, part);
  }
  return schedules;
}

/// With `exact_zeros`, not even round-off may stand where `b` is 0.
bool alike(const std::vector<long double>& a, const std::vector<long double>& b, double tolerance, bool exact_zeros) {
  long double typical = 1;
  for (const long double number : b) {
    typical = std::fmax(typical, std::abs(number));
  }
  return std::equal(a.begin(), a.end(), b.begin(), b.end(), [&](long double x, long double y) {
    return std::isnan(y) ? std::isnan(x)
                         : std::abs(x - y) <= (exact_zeros && y == 0 ? 0 : tolerance * (typical + std::abs(y)));
  });
}

}  // namespace

void expect_right(const PaperPlan& plan, Operation operation, Random& random, const RunKernel& run_kernel) {
  const Problem& problem = plan.problem();
  const bool complex_factors = problem.kind != Kind::r2r && problem.options.multiplier == Multiplier::spectral;
  const Index batch = plan.fields.value_or(problem.options.batch);
  const Values in = random_values(problem, operation.from, batch, problem.is_complex(operation.from), random);
  const Values factors = random_values(problem, Space::spectral, 1, complex_factors, random);
  const Values out = operation == Operation::forward()    ? direct_forward(problem, in)
                     : operation == Operation::backward() ? direct_backward(problem, in)
                     : operation == Operation::convolve() ? direct_convolve(problem, factors, in)
                                                          : in;
  const std::vector<detail::Schedule> schedules = plan.schedules(operation);
  std::vector<RankMemory> memory;
  for (int rank = 0; rank < plan.ranks(); ++rank) {
    const Index out_numbers =
        stored_layout(plan, rank, operation.to).size * batch * (problem.is_complex(operation.to) ? 2 : 1);
    memory.push_back(
        {local_part(in, stored_layout(plan, rank, operation.from), problem.is_complex(operation.from)),
         std::vector<long double>(out_numbers, NAN),
         local_part(factors, plan.layout(rank, Space::spectral), complex_factors),
         std::vector<long double>(detail::ceil_div(schedules[rank].workspace_bytes, problem.real_bytes()), NAN)});
  }
  const double tolerance =
      run_kernel && (problem.precision == Precision::float32 || problem.options.wire == Wire::single) ? 1e-5 : 1e-13;
  const std::vector<RankMemory> before = memory;
  for (Index part = 0; part < plan.saving.parts; ++part) {
    ASSERT_NO_THROW(simulate(for_part(schedules, plan, operation, part), problem.precision, memory, run_kernel))
        << detail::name_of(operation.type);
  }
  for (int rank = 0; rank < plan.ranks(); ++rank) {
    const Layout& layout = stored_layout(plan, rank, operation.to);
    const std::vector<long double> expected = local_part(out, layout, problem.is_complex(operation.to));
    for (std::size_t i = 0; i < expected.size() && problem.options.in_place; ++i) {
      memory[rank][output_buffer][i] =
          std::isnan(expected[i]) && layout.offset == 0 ? NAN : memory[rank][output_buffer][i];  // Padding is free.
    }
    // Dropped modes are exactly 0. Under `support`, others can be 0 by chance.
    const bool exact_zeros = problem.kind == Kind::r2r && operation == Operation::forward() &&
                             problem.extents(Space::physical) == problem.extents(Space::x_pencil);
    ASSERT_TRUE(alike(memory[rank][output_buffer], expected, tolerance, exact_zeros))
        << detail::name_of(operation.type) << " on rank " << rank;
    ASSERT_TRUE(!problem.options.preserve_input ||
                alike(memory[rank][input_buffer], before[rank][input_buffer], 0, false));
  }
}

}  // namespace dtfft::test
