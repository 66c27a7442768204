#include "formulas.hpp"

#include <algorithm>
#include <cmath>
#include <dtfft/formula.hpp>

#include "cli/ranks.hpp"
#include "hand_kernels.hpp"
#include "solver_terms.hpp"

namespace dtfft::cli {
namespace {

Dims slots_of(const AnyPlan& plan) { return plan.options().modes.empty() ? plan.dims() : plan.options().modes; }

/// Gives each axis a mean square of 1.
void normalise(Pattern& pattern) {
  for (const auto& factors : pattern.factors) {
    double squares = 0;
    for (const std::complex<double> factor : factors) {
      squares += std::norm(factor);
    }
    pattern.scale /= std::sqrt(squares / static_cast<double>(factors.size()));
  }
}

/// The same modes among `slots` on each axis.
void pad(Pattern& pattern, const Dims& slots) {
  for (std::size_t a = 0; a < slots.size(); ++a) {
    auto& factors = pattern.factors[a];
    const auto kept = static_cast<Index>(factors.size());
    factors.insert(factors.begin() + kept / 2 + 1, slots[a] - kept, 0);
  }
}

/// One term at one size. The separate calls make the result that the others are checked against.
class TermCase {
 public:
  explicit TermCase(const SolverTerm& term) : term_(term) {}

  Implementation fused(Rig& rig, const TransformSpec& spec, const Options& options) {
    Implementation implementation = plan_for(1, rig, spec, options);
    const double start = MPI_Wtime();
    const Formula formula(*implementation.plan, term_.formula);
    implementation.figures["formula_seconds"] = largest(MPI_Wtime() - start, rig.comm());
    const Pattern field = input(*implementation.plan);
    std::vector<FormulaArgument> arguments(2 * term_.fields);
    for (const double number : term_.numbers) {
      arguments.emplace_back(number);
    }
    const auto arguments_for = [arguments, fields = term_.fields, bytes = field.field_bytes()](void* in, void* out) {
      std::vector<FormulaArgument> given = arguments;
      for (Index f = 0; f < fields; ++f) {
        given[f] = static_cast<void*>(static_cast<char*>(in) + f * bytes);
        given[fields + f] = static_cast<void*>(static_cast<char*>(out) + f * bytes);
      }
      return given;
    };
    implementation.sequence.calls = {
        {{field, field}, [=](void* in, void* out) { formula.run(arguments_for(in, out)); }}};
    profiles_[implementation.plan.get()] = [=](void* in, void* out) { return formula.profile(arguments_for(in, out)); };
    return implementation;
  }

  Implementation separate(Rig& rig, const TransformSpec& spec, const Options& options) {
    Implementation implementation = plan_for(term_.batch, rig, spec, options);
    const std::shared_ptr<AnyPlan> plan = implementation.plan;
    const SolverTransforms transforms{
        .physical = plan->layout(Space::physical),
        .spectral = plan->layout(Space::spectral),
        .slots = slots_of(*plan),
        .forward = [plan](void* in, void* out) { plan->execute(Operation::forward(), {.in = in, .out = out}); },
        .backward = [plan](void* in, void* out) { plan->execute(Operation::backward(), {.in = in, .out = out}); },
        .wait = implementation.sequence.wait};
    const Pattern field = input(*plan);
    implementation.sequence = by_hand(rig, transforms, field, options.device);
    separate_bytes_ =
        total(static_cast<double>(scratch_bytes(transforms, field) + plan->workspace_bytes()), rig.comm());
    separate_ = implementation;
    return implementation;
  }

  Implementation on_cufft(Rig& rig, const TransformSpec& spec, const Options& options) {
    Options on_paper = options;
    on_paper.batch = term_.fields;
    on_paper.modes = dealiased_slots_;
    const SolverTransforms transforms = cufft_transforms(spec, term_.batch);
    Pattern field = input(Waves(spec, on_paper, transforms.physical, transforms.spectral));
    pad(field, spec.dims);
    return {.sequence = by_hand(rig, transforms, field, options.device)};
  }

  /// The relative L2 difference from the result of the separate calls.
  double error_of(const Implementation& implementation, Rig& rig) {
    if (separate_.plan == nullptr) {
      return NAN;
    }
    const auto [in, out] = rig.buffers(0, false);
    void* const expected = spare_buffer(rig);
    const Pattern& found = run_once(implementation.sequence, rig, in, out);
    const Pattern& right = run_once(separate_.sequence, rig, in, expected);
    Deviation sums;
    for (Index f = 0; f < term_.fields; ++f) {
      Difference difference{.layout = right.layout,
                            .slots = {},
                            .expected = static_cast<char*>(expected) + f * right.field_bytes(),
                            .found_layout = found.layout,
                            .found_slots = {},
                            .found = static_cast<char*>(out) + f * found.field_bytes()};
      for (int a = 0; a < 3; ++a) {
        difference.slots[a] = static_cast<Index>(right.factors[a].size());
        difference.found_slots[a] = static_cast<Index>(found.factors[a].size());
      }
      add(difference, right.precision, sums);
    }
    return std::sqrt(total(sums.difference, rig.comm()) / total(sums.expected, rig.comm()));
  }

  /// A formula's memory beside the state and the result, over that of the separate calls; and the time of its steps.
  Figures figures_of(const Implementation& implementation, Rig& rig, bool profiles) const {
    const auto profile = profiles_.find(implementation.plan.get());
    if (profile == profiles_.end()) {
      return {};
    }
    const double bytes = total(static_cast<double>(implementation.plan->workspace_bytes()), rig.comm());
    Figures figures{{"memory_ratio", bytes / separate_bytes_}};
    const auto [in, out] = rig.buffers(0, false);
    int number = 0;
    for (const StepTime& step : profiles ? profile->second(in, out) : std::vector<StepTime>{}) {
      figures[fmt::format("step {:02}, {}", ++number, step.name)] = largest(step.seconds, rig.comm());
    }
    return figures;
  }

 private:
  Implementation plan_for(Index batch, Rig& rig, const TransformSpec& spec, Options options) {
    options.batch = batch;
    if (term_.space == Space::spectral) {
      options.modes = {two_thirds};
    }
    Implementation implementation = make_plan(rig.comm(), spec, options);
    dealiased_slots_ = implementation.plan->options().modes;
    return implementation;
  }

  [[nodiscard]] Pattern input(const AnyPlan& plan) const { return input(waves_of(plan)); }

  [[nodiscard]] Pattern input(const Waves& waves) const {
    Pattern pattern = term_.space == Space::spectral ? waves.backward().in : waves.forward().in;
    pattern.batch = term_.fields;
    normalise(pattern);
    return pattern;
  }

  [[nodiscard]] Index scratch_bytes(const SolverTransforms& transforms, const Pattern& field) const {
    const Index bytes = term_.space == Space::spectral ? transforms.physical.size * field.element_bytes() / 2
                                                       : transforms.spectral.size * field.element_bytes();
    return term_.scratch_fields * bytes;
  }

  /// The rig's third buffer, which a sequence of one call leaves alone.
  static void* spare_buffer(Rig& rig) { return rig.buffers(1, false)[1]; }

  /// Both libraries use the same scratch fields, which are most of the memory.
  CallSequence by_hand(Rig& rig, const SolverTransforms& transforms, const Pattern& field, Device device) {
    const auto grow = [&] {
      if (const Index bytes = scratch_bytes(transforms, field); static_cast<Index>(scratch_.size()) < bytes) {
        scratch_ = {};
        scratch_ = Buffer<char>(device, bytes);
      }
    };
    together(grow, rig.comm());
    const auto run = [this, &rig, transforms, device, precision = field.precision](void* in, void* out) {
      term_.by_hand(transforms, {in, out, scratch_.data(), spare_buffer(rig)}, device, precision);
    };
    return {.calls = {{{field, field}, run}}, .wait = transforms.wait};
  }

  static const Pattern& run_once(const CallSequence& sequence, Rig& rig, void* in, void* out) {
    const CheckedCall& call = sequence.calls.front();
    const auto load = [&] {
      rig.inspector().write(call.answer.in, in);
      rig.inspector().write(call.answer.in, out);  // Another sequence may have left the right result there.
    };
    together(load, rig.comm());
    call.run(in, out);
    sequence.wait();
    return call.answer.out;
  }

  void add(const Difference& difference, Precision precision, Deviation& sums) const {
    if (scratch_.device() == Device::cuda) {
      const Deviation more = measure_on_gpu(difference, precision);
      sums.difference += more.difference;
      sums.expected += more.expected;
      return;
    }
    const auto add_element = precision == Precision::float32 ? &Difference::add<float> : &Difference::add<double>;
    for (Index n = 0; n < difference.layout.volume(); ++n) {
      (difference.*add_element)(n, sums);
    }
  }

  const SolverTerm& term_;
  Dims dealiased_slots_;
  Buffer<char> scratch_;
  Implementation separate_;
  double separate_bytes_ = NAN;
  std::map<const AnyPlan*, std::function<std::vector<StepTime>(void*, void*)>> profiles_;
};

}  // namespace

std::vector<std::string> term_names() {
  std::vector<std::string> names;
  for (const SolverTerm& term : solver_terms()) {
    names.push_back(term.name);
  }
  return names;
}

void compare_formulas(const BenchmarkFlags& flags) {
  Comparison comparison("formula", flags);
  const bool has_rival = comparison.device() == Device::cuda && rank_count() == 1 && !flags.no_baseline;
  for (const std::string& name : flags.terms.empty() ? std::vector{term_names().front()} : flags.terms) {
    const SolverTerm& term = *std::ranges::find(solver_terms(), name, &SolverTerm::name);
    comparison.label_cases({{"term", name}});
    for (TransformSpec spec : flags.specs.combinations()) {
      if (spec.dims.size() != 3) {
        refuse("the terms are written for three axes, but --dims has {}.", spec.dims.size());
      }
      spec.kind = term.kind;
      TermCase one(term);
      comparison.check_with(std::bind_front(&TermCase::error_of, &one));
      comparison.add_figures([&](const Implementation& implementation, const Timing& /*timing*/, Rig& rig) {
        return one.figures_of(implementation, rig, flags.profile);
      });
      comparison.run(world(), spec, std::bind_front(&TermCase::fused, &one),
                     {"separate calls", std::bind_front(&TermCase::separate, &one)},
                     has_rival ? Entry{"cuFFT, all modes", std::bind_front(&TermCase::on_cufft, &one)} : Entry{});
    }
  }
  comparison.finish();
}

}  // namespace dtfft::cli
