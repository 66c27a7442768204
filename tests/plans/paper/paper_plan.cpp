#include "plans/paper/paper_plan.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "geometry/formula/parser.hpp"
#include "plans/choose/candidates.hpp"
#include "support/bricks.hpp"

namespace dtfft::test {

PaperPlan::PaperPlan(const Problem& problem, const detail::Choices& choices, const std::vector<int>& node_of,
                     const std::vector<Space>& bricks, std::uint64_t seed)
    : PaperPlan(problem, choices, node_of, [&, ranks = static_cast<int>(node_of.size())](Problem& own, int rank) {
        add_random_layouts(own, bricks, seed, rank, ranks);
      }) {}

PaperPlan::PaperPlan(const Problem& problem, const detail::Choices& choices, std::vector<int> node_of,
                     const std::function<void(Problem& own, int rank)>& add_layouts)
    : problem_(problem), choices_(choices), node_of_(std::move(node_of)) {
  std::map<Space, std::vector<Layout>> layouts;
  for (int rank = 0; rank < ranks(); ++rank) {
    Problem own = problem;
    add_layouts(own, rank);
    problems_.emplace_back(own.dims, own.kind, own.precision, own.options, ranks(), rank);
    for (const auto& [space, layout] : own.options.layouts) {
      layouts[space].push_back(layout);
    }
  }
  for (int rank = 0; rank < ranks(); ++rank) {
    for (const auto& [space, all] : layouts) {
      problems_[rank].note_layouts(space, all);
    }
    spaces_.emplace_back(problems_[rank], choices.grid, rank);
  }
}

std::vector<detail::Schedule> PaperPlan::schedules(Operation operation) const {
  return schedules_of({operation, {.fields = fields}});
}

std::vector<detail::Schedule> PaperPlan::schedules(std::string_view formula) const {
  return schedules_of(
      {std::make_shared<const detail::FormulaGraph>(parse_formula(formula, problems_[0].formula_setting())), 1});
}

std::vector<detail::Schedule> PaperPlan::schedules_of(const detail::Task& task) const {
  std::vector<detail::Schedule> all;
  all.reserve(node_of_.size());
  for (int rank = 0; rank < ranks(); ++rank) {
    const detail::Platform platform{{rank, node_of_, problem_.options.device}, {}, gpu};
    all.push_back(make_schedule(problems_[rank], spaces_[rank], choices_, platform, task, saving));
  }
  return all;
}

std::string PaperPlan::text() const {
  std::string text =
      fmt::format("{} {} on nodes {}: ", exchange_text(choices_), fusion_text(choices_), fmt::join(node_of_, ","));
  text += fmt::format("{} arrays, {} parts, {} rounds, ", fields.value_or(0), saving.parts, saving.rounds);
  for (const auto& [name, value] : problems_[0].fields) {
    text += value == "auto" || value == "none" || value == "false" ? "" : fmt::format("{}={} ", name, value);
  }
  return text;
}

namespace {

/// The sizes, and the options that have a value for each axis.
/// Gives the GPU so little shared memory that some axes go to each engine.
void leave_long_axes_to_cufft(detail::GpuProfile& gpu, Precision precision) {
  gpu.shared_bytes = gpu.reserved_shared_bytes + (precision == Precision::float32 ? 260 : 400);
}

Problem random_axes(Random& random, Engine engine) {
  Problem problem{Dims(random.one_in(5) ? 2 : 3),
                  random.pick<Kind>({Kind::c2c, Kind::r2c, Kind::r2c, Kind::r2r}),
                  random.pick<Precision>({Precision::float32, Precision::float64}),
                  {.device = Device::cuda, .engine = engine}};
  Options& options = problem.options;
  const bool mixed = random.one_in(3);
  const bool drops = random.one_in(3);
  const bool ghosts = random.one_in(3);
  const bool pads = random.one_in(3);
  for (Index& n : problem.dims) {
    n = random.between(1, 8);
    if (engine == Engine::automatic && random.one_in(4)) {
      n = random.between(16, 18);  // See leave_long_axes_to_cufft().
    }
    const auto other =
        static_cast<Transform>(random.between(static_cast<int>(Transform::none), static_cast<int>(Transform::dst4)));
    const bool periodic = (problem.kind == Kind::r2c && options.transforms.empty()) ||
                          (other == Transform::dct1 && n == 1) || (problem.kind != Kind::r2r && !mixed) ||
                          random.one_in(3);
    const Transform fourier = problem.kind == Kind::r2r ? Transform::r2hc : Transform::dft;
    options.transforms.push_back(periodic ? fourier : other);
    options.modes.push_back(random.between(1, n));
    options.support.push_back(pads && options.transforms.back() != Transform::none ? random.between(1, n) : n);
    options.ghost.push_back(ghosts ? Ghost{random.between(0, 2), random.between(0, 2)} : Ghost{});
  }
  options.modes.resize(drops ? problem.dims.size() : 0);
  options.nyquist = drops && random.one_in(2) ? Nyquist::split : Nyquist::drop;
  return problem;
}

}  // namespace

PaperPlan random_gpu_plan(Random& random, Engine engine) {
  Problem problem = random_axes(random, engine);
  Options& options = problem.options;
  options.batch = random.one_in(3) ? random.between(2, 5) : 1;
  options.normalize =
      random.pick<Normalize>({Normalize::none, Normalize::backward, Normalize::ortho, Normalize::forward});
  options.multiplier = random.pick<Multiplier>({Multiplier::spectral, Multiplier::real});
  options.in_place = random.one_in(5);
  options.preserve_input = !random.one_in(4);
  options.wire = random.one_in(4) ? Wire::single : Wire::full;
  std::vector<Space> bricks;
  for (const Space space : {Space::physical, Space::spectral, Space::y_pencil}) {
    if (random.one_in(4)) {
      bricks.push_back(space);
    }
  }
  if (bricks.empty() && random.one_in(4)) {
    options.spectrum = random.pick<Spectrum>({Spectrum::x_pencil, Spectrum::y_pencil});
  }

  const Grid grid{static_cast<int>(random.between(1, 3)),
                  static_cast<int>(problem.dims.size() == 2 ? 1 : random.between(1, 3))};
  std::vector<int> nodes(static_cast<std::size_t>(grid.p) * grid.q);
  const bool one_node = random.one_in(2);
  for (int& node : nodes) {
    node = one_node ? 0 : static_cast<int>(random.between(0, 2));
  }
  const detail::Choices choices{grid, random.pick<Backend>({Backend::direct, Backend::nccl, Backend::p2p}),
                                random.one_in(2) ? static_cast<int>(random.between(2, 6)) : 1,
                                random.pick<Fusion>({Fusion::none, Fusion::strides, Fusion::callbacks})};
  options.chunks = choices.chunks;  // Unasked, so small a plan would have one.
  PaperPlan plan(problem, choices, nodes, bricks, random.next());
  if (engine == Engine::automatic && std::ranges::max(problem.dims) >= 16) {
    leave_long_axes_to_cufft(plan.gpu, problem.precision);
  }
  plan.fields = random.one_in(3) ? std::optional(random.between(1, options.batch)) : std::nullopt;
  if (const Index fields = plan.fields.value_or(options.batch);
      random.one_in(3) && (fields == 1 || !options.in_place)) {
    plan.saving = {detail::Overlap::none, fields, static_cast<int>(random.between(1, 4))};
  }
  return plan;
}

}  // namespace dtfft::test
