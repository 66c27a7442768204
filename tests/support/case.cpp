#include "support/case.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <cmath>
#include <cstdlib>

#include "runtime/hooks.hpp"
#include "support/bricks.hpp"
#include "support/calling.hpp"
#include "support/formula_job.hpp"
#include "support/job.hpp"
#include "support/on_device.hpp"
#include "support/text.hpp"

namespace dtfft::test {
namespace {

bool fits(const Layout& layout, const Triple& extents, const std::array<Ghost, 3>& ghosts) {
  Index lowest = layout.offset;
  Index highest = layout.offset;
  for (int axis = 0; axis < 3; ++axis) {
    if (layout.start[axis] < 0 || layout.count[axis] < 0 || layout.start[axis] + layout.count[axis] > extents[axis]) {
      return false;
    }
    const Index first = -ghosts[axis].low * layout.stride[axis];
    const Index last = (layout.count[axis] - 1 + ghosts[axis].high) * layout.stride[axis];
    lowest += std::min(first, last);
    highest += std::max(first, last);
  }
  return lowest >= 0 && highest < layout.size;
}

bool is_as_given(const Layout& layout, const Problem& problem, Space space) {
  if (!problem.options.layouts.contains(space)) {
    return true;
  }
  Layout given = problem.options.layouts.at(space);
  given.size = std::max(given.size, problem.options.grow_layouts ? layout.size : 0);  // To hold the other spaces.
  return to_string(given) == to_string(layout);
}

/// Whether the Boxes tile each space, their cells lie within `size`, and the caller's Layouts are kept.
std::string layout_faults(const Problem& problem, const AnyPlan& plan, MPI_Comm comm) {
  std::string found;
  std::vector<Index> checksums;  // Of the cells owned, less those of the whole space on rank 0.
  for (const Space space : problem.spaces()) {
    const Layout layout = plan.layout(space);
    const Triple n = problem.extents(space);
    if (plan.extents(space) != Dims(n.begin(), n.begin() + std::ssize(problem.dims)) ||
        plan.is_complex(space) != problem.is_complex(space) ||
        (layout.volume() != 0 && !(fits(layout, n, problem.ghosts(space)) && is_as_given(layout, problem, space)))) {
      found += fmt::format("\nThe extents, type or Layout of {} space are wrong.", to_string(space));
    }
    Index sum = 0;
    const auto mark = [&](Cell c) { return Random(c.x + n[0] * (c.y + n[1] * c.z)).between(1, 1 << 30); };
    layout.for_each([&](Cell cell) { sum += mark(cell); });
    if (rank_in(comm) == 0) {
      dense_layout({}, n).for_each([&](Cell cell) { sum -= mark(cell); });
    }
    checksums.push_back(sum);
  }
  MPI_Allreduce(MPI_IN_PLACE, checksums.data(), static_cast<int>(checksums.size()), MPI_INT64_T, MPI_SUM, comm);
  if (checksums != std::vector<Index>(checksums.size())) {
    found += "\nThe Boxes of a space do not tile it.";
  }
  const auto bytes = [&](Space space) { return plan.layout(space).size * problem.element_bytes(space); };
  if (problem.options.in_place && bytes(Space::physical) != bytes(Space::spectral)) {
    found += "\nIn place, the two sizes span different bytes.";
  }
  return found;
}

std::vector<Operation> operations_of(const Case& test, const Problem& problem, Random& random) {
  std::vector<Operation> operations;
  for (const Space from : problem.spaces()) {
    for (const Space to : problem.spaces()) {
      if (problem.extents(from) == problem.extents(to) && problem.is_complex(from) == problem.is_complex(to)) {
        operations.push_back(Operation::transpose(from, to));
      }
    }
  }
  random.shuffle(operations);
  operations.resize(std::min<std::size_t>(operations.size(), test.transposes));
  operations.push_back(Operation::forward());
  operations.push_back(Operation::backward());
  if (test.convolve) {
    operations.push_back(Operation::convolve());
  }
  for (const Space space : problem.spaces()) {
    if (space != Space::spectral &&
        !(space == Space::physical ? problem.options.ghost : problem.options.pencil_ghost).empty()) {
      operations.push_back(Operation::halo(space, HaloMode::fill));
      operations.push_back(Operation::halo(space, HaloMode::add));
    }
  }
  return operations;
}

std::vector<Job> jobs_of(const Case& test, const Problem& problem, const AnyPlan& plan) {
  Random random(test.seed);
  std::vector<Job> jobs;
  const auto add = [&](Operation operation, Placement placement) {
    jobs.emplace_back(problem, plan, test.comm, operation, random.next(), placement);
    if (problem.options.in_place) {
      placement.in_place = true;
      jobs.emplace_back(problem, plan, test.comm, operation, random.next(), placement);
    }
  };
  for (const Operation operation : operations_of(test, problem, random)) {
    for (int round = 0; round < test.rounds; ++round) {
      Placement placement{.misaligned = test.misaligned, .interleaved = test.interleaved};
      if (test.some_sides) {
        placement.sides = static_cast<Sides>(random.between(1, 63) + 64 * random.between(0, 1));
      }
      add(operation, placement);
      if (test.separate) {
        placement.fields = random.one_in(2) ? problem.options.batch : random.between(1, problem.options.batch);
        add(operation, placement);
      }
      if (test.aliased && operation.type != Operation::Type::halo_fill && operation.type != Operation::Type::halo_add) {
        placement.input_is_multiplier = operation == Operation::convolve();
        placement.one_input = problem.options.batch > 1 && random.one_in(2);
        placement.fields = placement.one_input ? problem.options.batch : placement.fields;
        if (placement.input_is_multiplier || placement.one_input) {
          jobs.emplace_back(problem, plan, test.comm, operation, random.next(), placement);
        }
      }
    }
  }
  random.shuffle(jobs);
  return jobs;
}

/// A plan with the same physical space, but of any kind, and on the CPU.
AnyPlan model_for(const Case& test, const Problem& problem) {
  const Triple n = problem.extents(Space::physical);
  Problem model{Dims(n.begin(), n.begin() + std::ssize(problem.dims)),
                Random(test.seed).pick<Kind>({Kind::c2c, Kind::r2c, Kind::r2r}),
                Precision::float64,
                {.grid = problem.options.grid}};
  add_random_layouts(model, test.bricks, test.seed, rank_in(test.comm), size_of(test.comm));
  return make_plan(model, test.comm);
}

std::string unlike_boxes(const Problem& problem, const AnyPlan& plan, const AnyPlan& model) {
  std::string found = plan.report().grid == model.report().grid ? "" : "\nThe grid is not the model's.";
  for (const Space space : problem.spaces()) {
    const Layout own = plan.layout(space);
    const Layout other = model.layout(space);
    const bool is_promised = space == Space::spectral && problem.options.spectrum != Spectrum::transposed;
    const bool is_same = own.volume() + other.volume() == 0 ||
                         (std::ranges::equal(own.start, other.start) && std::ranges::equal(own.count, other.count));
    if (plan.extents(space) == model.extents(space) && !is_promised && !is_same) {
      found += fmt::format("\nThe Box of {} space is not the model's.", to_string(space));
    }
  }
  return found;
}

std::string prepare_all(AnyPlan& plan, std::vector<Job>& jobs) {
  std::string found;
  for (Job& job : jobs) {
    plan.prepare(job.operation(), job.arguments());
    if (const double seconds = plan.report(job.operation()).predicted_seconds; !std::isfinite(seconds) || seconds < 0) {
      found += fmt::format("\nThe report predicts {} s for the {}.", seconds, to_string(job.operation()));
    }
  }
  return found;
}

std::string choices_of(const AnyPlan& plan) {
  const Report report = plan.report();
  return fmt::format("{}x{} {} {} {} {}", report.grid.p, report.grid.q, report.backend, report.chunks, report.fusion,
                     report.graph);
}

std::string faults_of_new_plan(const Case& test, Problem problem, const std::optional<AnyPlan>& model) {
  std::optional<SharedFolder> folder;
  std::optional<std::string> measured;
  if (test.from_tuning_file) {
    problem.options.tuning_file = folder.emplace().path("tuned.json");
    measured = choices_of(make_plan(problem, test.comm));
    problem.options.effort = Effort::estimate;
  }
  AnyPlan plan = make_plan(problem, test.comm);
  std::string found;
  if (measured && choices_of(plan) != *measured) {
    found += fmt::format("\nThe measurement chose {}, but its tuning file {}.", *measured, choices_of(plan));
  }
  found += faults_of(test, problem, plan);
  return model ? found + unlike_boxes(problem, plan, *model) : found;
}

std::string faults_within_least_workspace(const Case& test, Problem problem, const std::optional<AnyPlan>& model) {
  constexpr Index ample_bytes = Index{1} << 34;
  const Triple n = problem.extents(Space::x_pencil);
  const Index field_bytes = n[0] * n[1] * n[2] * problem.element_bytes(Space::x_pencil) / size_of(test.comm);
  for (Index limit = 256 + field_bytes;; limit *= 4) {
    problem.options.max_workspace = limit;
    try {
      return faults_of_new_plan(test, problem, model);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::out_of_memory || limit >= ample_bytes) {
        throw;
      }
    }
  }
}

void set_hooks(const Case& test) {
  detail::TestHooks& hooks = detail::test_hooks();
  hooks.host_always_streams = test.streamed;
  hooks.saving = test.saving;
  hooks.formulas_are_unfused = test.unfused;
  if (!test.nodes.empty()) {
    hooks.node_of = [nodes = test.nodes](int rank) { return nodes[rank % nodes.size()]; };
  }
  if (test.message_limit > 0) {
    hooks.message_limit = test.message_limit;
  }
  if (test.delay > 0) {
    hooks.before_step = [random = Random(test.seed + rank_in(test.comm)), most = test.delay]() mutable {
      if (random.one_in(3)) {
        usleep(random.between(0, most));
      }
    };
  }
}

}  // namespace

std::string to_string(const Case& test) {
  std::vector<std::string> bricks;
  bricks.reserve(test.bricks.size());
  for (const Space space : test.bricks) {
    bricks.push_back(to_string(space));
  }
  return fmt::format(
      "{} {} {} on {} ranks, \"{}\", bricks [{}], convolve {}, transposes {}, rounds {}, start_wait {}, misaligned {}, "
      "streamed {}, nodes [{}], message_limit {}, delay {}, separate {}, interleaved {}, orders {}, some_sides {}, "
      "like {}, "
      "saving {}, profiled {}, prepared {}, tight_workspace {}, from_tuning_file {}, aliased {}, mistakes {}, forks "
      "{}, formula {}, unfused {}, seed {}",
      fmt::join(test.dims, "x"), std::array{"c2c", "r2c", "r2r"}[static_cast<int>(test.kind)],
      test.precision == Precision::float32 ? "single" : "double", size_of(test.comm), test.options,
      fmt::join(bricks, " "), test.convolve, test.transposes, test.rounds, test.start_wait, test.misaligned,
      test.streamed, fmt::join(test.nodes, " "), test.message_limit, test.delay, test.separate, test.interleaved,
      fmt::join(test.orders, " "), test.some_sides, test.like, test.saving ? std::to_string(*test.saving) : "none",
      test.profiled, test.prepared, test.tight_workspace, test.from_tuning_file, test.aliased, test.mistakes,
      test.forks, test.formula, test.unfused, test.seed);
}

std::string to_string(const Layout& layout) {
  return fmt::format("start {} count {} stride {} offset {} size {}", fmt::join(layout.start, ","),
                     fmt::join(layout.count, ","), fmt::join(layout.stride, ","), layout.offset, layout.size);
}

int rank_in(MPI_Comm comm) {
  int rank = 0;
  MPI_Comm_rank(comm, &rank);
  return rank;
}

int size_of(MPI_Comm comm) {
  int size = 0;
  MPI_Comm_size(comm, &size);
  return size;
}

Index largest_of(Index value, MPI_Comm comm) {
  MPI_Allreduce(MPI_IN_PLACE, &value, 1, MPI_INT64_T, MPI_MAX, comm);
  return value;
}

Index from_environment(const char* name, Index otherwise) {
  const char* text = std::getenv(name);
  return text == nullptr ? otherwise : std::stoll(text);
}

Options parse_options(const std::string& text) {
  Options options;
  for (const std::string_view setting : detail::split(text, " ")) {
    if (!setting.empty()) {
      options.set(setting.substr(0, setting.find('=')), setting.substr(setting.find('=') + 1));
    }
  }
  return options;
}

Problem problem_of(const Case& test) {
  Problem problem{test.dims, test.kind, test.precision, parse_options(test.options)};
  if (!test.bricks.empty()) {
    add_random_layouts(problem, test.bricks, test.seed, rank_in(test.comm), size_of(test.comm));
    problem.options.grow_layouts = problem.options.in_place;
  }
  if (!test.orders[0].empty() || !test.orders[1].empty()) {
    add_ordered_layouts(problem, test.orders, rank_in(test.comm), size_of(test.comm));
  }
  for (auto& [space, layout] : problem.options.layouts) {
    for (Index* const distance :
         {&layout.stride[0], &layout.stride[1], &layout.stride[2], &layout.offset, &layout.size}) {
      *distance *= test.interleaved ? problem.options.batch : 1;
    }
  }
  return problem;
}

AnyPlan make_plan(const Problem& problem, MPI_Comm comm) {
  return {comm, problem.dims, problem.kind, problem.precision, problem.options};
}

std::string faults_of(const Case& test, const Problem& problem, AnyPlan& plan) {
  std::string found = layout_faults(problem, plan, test.comm);
  if (largest_of(std::ssize(found), test.comm) == 0) {
    std::vector<Job> jobs = jobs_of(test, problem, plan);
    std::optional<Guarded> workspace;
    if (test.prepared || problem.options.workspace == Workspace::caller) {
      found += prepare_all(plan, jobs);
    }
    if (problem.options.workspace == Workspace::caller) {
      workspace.emplace(problem.options.device, plan.workspace_bytes(), test.misaligned ? 16 : 0);
      plan.set_workspace(workspace->data(), workspace->bytes());
    }
    found += faults_of_calls(test, plan, jobs);
    if (plan.workspace_bytes() > plan.options().max_workspace) {
      found += "\nThe workspace is above max_workspace.";
    }
    if (workspace && !workspace->guards_intact()) {
      found += "\nThe workspace's guard words were written.";
    }
    found += test.formula ? formula_faults(test, problem, plan) : "";
  }
  for (const Space space : found.empty() ? std::vector<Space>{} : problem.spaces()) {
    found += fmt::format("\n  {}: {}", to_string(space), to_string(plan.layout(space)));
  }
  return found;
}

std::string faults_of(const Case& test) {
  if (from_environment("DTFFT_TEST_TRACE", 0) != 0 && rank_in(test.comm) == 0) {
    fmt::print(stderr, "{}\n", to_string(test));
  }
  const detail::TestHooks before = detail::test_hooks();
  set_hooks(test);
  std::string found;
  try {
    Problem problem = problem_of(test);
    const std::optional<AnyPlan> model = test.like ? std::optional(model_for(test, problem)) : std::nullopt;
    if (model) {
      problem.options.layouts.clear();
      problem.options.like = *model;
    }
    found = test.tight_workspace ? faults_within_least_workspace(test, problem, model)
                                 : faults_of_new_plan(test, problem, model);
  } catch (const Error& error) {
    found = fmt::format("\nError: {}", error.what());
    // At once, since ranks without the Error may never reach the report.
    fmt::print(stderr, "rank {}: {}{}\n", rank_in(test.comm), to_string(test), found);
  }
  detail::test_hooks() = before;
  return found;
}

}  // namespace dtfft::test
