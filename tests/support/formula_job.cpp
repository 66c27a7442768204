#include "support/formula_job.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "runtime/hooks.hpp"
#include "support/bricks.hpp"

namespace dtfft::test {
namespace {

Value at_cell(const Values& values, Cell cell) { return values.data[values.index({cell.x, cell.y, cell.z}, 0)]; }

/// The same formula on one rank, in the plan's own layouts, with each pointwise step a Stage of its own.
std::string unfused_faults(const Problem& problem, const RandomFormula& drawn, const FormulaJob& job,
                           bool has_same_bits) {
  const Options& options = problem.options;
  const Problem alone{problem.dims,
                      problem.kind,
                      problem.precision,
                      {.device = options.device,
                       .normalize = options.normalize,
                       .transforms = options.transforms,
                       .modes = options.modes,
                       .support = options.support,
                       .nyquist = options.nyquist}};
  const detail::TestHooks before = std::exchange(detail::test_hooks(), {});
  detail::test_hooks().formulas_are_unfused = true;
  AnyPlan plan = make_plan(alone, MPI_COMM_SELF);
  const Formula formula(plan, drawn.text);
  detail::test_hooks() = before;
  FormulaJob unfused(alone, plan, drawn);
  formula.run(unfused.arguments());
  const std::string found = unfused.faults();
  return (found.empty() ? "" : "\nUnfused:" + found) + (has_same_bits ? job.differences_from(unfused) : "");
}

void run_as_the_case_says(const Case& test, AnyPlan& plan, const Formula& formula, FormulaArguments arguments) {
  if (test.profiled) {
    static_cast<void>(formula.profile(arguments));
  } else if (test.start_wait) {
    formula.start(arguments);
    while (rank_in(test.comm) % 2 == 1 && !plan.test()) {
    }
    plan.wait();
  } else {
    formula.run(arguments);
  }
}

}  // namespace

bool lies_on_host(const DrawnArgument& drawn) {
  return drawn.type == DrawnArgument::Type::number || drawn.type == DrawnArgument::Type::bins;
}

Layout layout_for(const DrawnArgument& drawn, const Layout& of_its_space) {
  const Layout whole = dense_layout({}, drawn.before.values.extents);
  if (lies_on_host(drawn)) {
    return whole;
  }
  Layout layout = drawn.type == DrawnArgument::Type::table ? whole : of_its_space;
  if (!drawn.axes.empty()) {
    std::ranges::fill(layout.stride, 0);
    layout.offset = 0;
    layout.size = 1;
    for (const int axis : drawn.axes) {
      layout.stride[axis] = std::exchange(layout.size, layout.size * layout.count[axis]);
    }
  }
  return layout;
}

Index FormulaJob::Array::element_bytes() const {
  return Index{precision == Precision::float32 ? 4 : 8} * (drawn.before.is_complex ? 2 : 1);
}

Index FormulaJob::Array::byte_of(Index element) const { return memory.front() + element * element_bytes(); }

FormulaJob::FormulaJob(const Problem& problem, const AnyPlan& plan, const RandomFormula& formula, Index shift)
    : problem_(problem) {
  for (const DrawnArgument& drawn : formula.arguments) {
    const bool on_host = lies_on_host(drawn);
    const Layout layout = layout_for(drawn, plan.layout(drawn.before.space.value_or(Space::physical)));
    const Index bytes = layout.size * (on_host ? 8 : problem.real_bytes()) * (drawn.before.is_complex ? 2 : 1);
    arrays_.push_back({drawn, layout, on_host ? Precision::float64 : problem.precision,
                       Guarded(on_host ? Device::cpu : problem.options.device, bytes, on_host ? 0 : shift)});
    Array& array = arrays_.back();
    layout.for_each([&](Cell cell) {
      put_value(&array.memory.image()[array.byte_of(cell.index)], array.precision, drawn.before.is_complex,
                at_cell(drawn.before.values, cell));
    });
    array.memory.upload();
  }
}

std::vector<FormulaArgument> FormulaJob::arguments() {
  std::vector<FormulaArgument> all;
  for (Array& array : arrays_) {
    all.emplace_back(array.layout.volume() > 0 ? static_cast<void*>(array.memory.data()) : nullptr).size =
        array.layout.size;
  }
  return all;
}

std::string FormulaJob::faults() const {
  const bool rounds = problem_.precision == Precision::float32 || problem_.options.wire == Wire::single;
  const long double round_off = rounds ? 0x1p-24 : 0x1p-53;
  std::string found;
  for (const Array& array : arrays_) {
    const Term& name = array.drawn.before;
    Guarded::Bytes now = array.memory.download();
    if (const std::optional<Term>& wanted = array.drawn.after) {
      std::string first;
      array.layout.for_each([&](Cell cell) {
        const Index byte = array.byte_of(cell.index);
        const Value got = get_value(&now[byte], array.precision, name.is_complex);
        const Value right = at_cell(wanted->values, cell);
        if (first.empty() && !(std::abs(got - right) <= round_off * wanted->error)) {
          first = fmt::format("\n{} at ({}, {}, {}) is {:.17g}{:+.17g}i, and should be {:.17g}{:+.17g}i within {:.2g}.",
                              name.text, cell.x, cell.y, cell.z, got.real(), got.imag(), right.real(), right.imag(),
                              round_off * wanted->error);
        }
        std::copy_n(&array.memory.image()[byte], array.element_bytes(), &now[byte]);
      });
      found += first;
    }
    if (now != array.memory.image()) {
      found += fmt::format("\nBytes of {} have changed that should not.", name.text);
    }
  }
  return found;
}

std::string FormulaJob::differences_from(const FormulaJob& whole) const {
  std::string found;
  for (std::size_t i = 0; i < arrays_.size(); ++i) {
    const Array& mine = arrays_[i];
    const Array& other = whole.arrays_[i];
    const Guarded::Bytes one = mine.memory.download();
    const Guarded::Bytes two = other.memory.download();
    const auto value = [&](const Guarded::Bytes& bytes, Index byte) {
      return get_value(&bytes[byte], mine.precision, mine.drawn.before.is_complex);
    };
    bool differs = false;
    mine.layout.for_each([&](Cell cell) {
      differs |=
          value(one, mine.byte_of(cell.index)) != value(two, other.byte_of(other.layout.at(cell.x, cell.y, cell.z)));
    });
    if (differs && !lies_on_host(mine.drawn)) {
      found += fmt::format("\n{} has other bits than unfused on one rank.", mine.drawn.before.text);
    }
  }
  return found;
}

std::string formula_faults(const Case& test, const Problem& problem, AnyPlan& plan) {
  const Options& options = problem.options;
  const RandomFormula drawn = random_formula(problem, test.seed);
  const Formula formula(plan, drawn.text);
  std::optional<Guarded> workspace;
  if (options.workspace == Workspace::caller) {
    workspace.emplace(options.device, plan.workspace_bytes());
    plan.set_workspace(workspace->data(), workspace->bytes());
  }
  std::string found;
  for (int round = 0; round < test.rounds; ++round) {
    FormulaJob job(problem, plan, drawn, test.misaligned ? problem.real_bytes() : 0);
    run_as_the_case_says(test, plan, formula, job.arguments());
    found += job.faults();
    if (round == 0 && (options.device == Device::cpu || rank_in(test.comm) == 0)) {
      const bool has_same_bits = options.device == Device::cpu && plan.option("engine") != "fftw" &&
                                 options.wire == Wire::full && !drawn.feeds_sums_back && test.bricks.empty() &&
                                 options.spectrum == Spectrum::transposed;
      found += unfused_faults(problem, drawn, job, has_same_bits);
    }
  }
  if (plan.workspace_bytes() > plan.options().max_workspace || (workspace && !workspace->guards_intact())) {
    found += "\nThe formula has left its workspace.";
  }
  return found.empty() ? "" : fmt::format("{}\n{}\n{}", found, drawn.text, formula.describe());
}

}  // namespace dtfft::test
