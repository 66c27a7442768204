#include "comparison.hpp"

#include <cmath>
#include <dtfft/system.hpp>
#include <nlohmann/json.hpp>
#include <sstream>

#include "baselines.hpp"
#include "cli/ranks.hpp"
#include "cli/report_text.hpp"
#include "measure/field_copy.hpp"
#include "measure/profile.hpp"
#include "support/atomic_file.hpp"

namespace dtfft::cli {
namespace {

struct Row {
  std::string name;
  Implementation implementation{};
  std::string failure{};
  double error = NAN;
  Timing timing{NAN, NAN};
  double passes = NAN;
};

Row enter(const Entry& entry, Rig& rig, const TransformSpec& spec, const Options& options) {
  Row row{entry.name};
  forget_fftw_wisdom();
  try {
    check_room_for(1, spec, options, rig.comm());
    row.implementation = entry.make(rig, spec, options);
  } catch (const Error& error) {  // Planning fails on all ranks or none, so the others can still be timed.
    row.failure = error.what();
  }
  return row;
}

void measure(std::vector<Row>& rows, Rig& rig, Device device, Precision precision, const BenchmarkFlags& flags,
             const Checker& checker) {
  for (const Row& row : rows) {
    rig.reserve(row.implementation.sequence);
  }
  std::vector<const CallSequence*> sequences;
  for (Row& row : rows) {
    if (row.failure.empty()) {
      row.error = checker ? checker(row.implementation, rig) : rig.check(row.implementation.sequence);
      if (std::isnan(row.error) || row.error > tolerance(row.implementation, precision)) {
        row.failure = fmt::format("the result is wrong, with a relative error of {:.1e}.", row.error);
      } else {
        sequences.push_back(&row.implementation.sequence);
      }
    }
  }
  if (sequences.empty()) {
    return;
  }
  const CallSequence copy = field_copy(*sequences.back(), device);
  if (flags.times_a_copy) {
    sequences.push_back(&copy);
  }
  const std::vector<Timing> timings = rig.time(sequences, flags.seconds);
  auto next = timings.begin();
  for (Row& row : rows) {
    row.timing = row.failure.empty() ? *next++ : row.timing;
    row.passes = flags.times_a_copy ? row.timing.best / timings.back().best : NAN;
  }
}

std::string ratio_text(double ratio) { return std::isnan(ratio) ? "" : fmt::format("{:.3f}", ratio); }

/// One case, as text and as JSON.
struct Sheet {
  Table table{{"", "choices", "time", "passes", "speed-up", "time ratio", "predicted", "planning", "fields", "engine",
               "error"}};
  std::string notes{};
  std::vector<Json> items{};

  void add(const Row& row, double speedup, Rig* rig_to_profile) {
    Json members{{"name", row.name}};
    if (!row.failure.empty()) {
      notes += fmt::format("{} FAILED: {}\n", row.name, row.failure);
      members["failure"] = row.failure;
      items.push_back(members);
      return;
    }
    members.update({{"seconds", row.timing.best},
                    {"median_seconds", row.timing.median},
                    {"passes", row.passes},
                    {"speedup", speedup},
                    {"error", row.error},
                    {"plan_seconds", row.implementation.plan_seconds}});
    const bool ours = row.implementation.plan != nullptr;
    const Report report = ours ? summarize(row.implementation) : Report{};
    const double fields =
        ours ? static_cast<double>(report.workspace_bytes) / static_cast<double>(report.field_bytes) : 0;
    table.push_back({row.name, ours ? choices_text(report) : "", seconds_text(row.timing.best),
                     std::isnan(row.passes) ? "" : fmt::format("{:.2f}", row.passes), ratio_text(speedup),
                     ratio_text(1 / speedup),
                     report.predicted_seconds > 0 ? seconds_text(report.predicted_seconds) : "",
                     seconds_text(row.implementation.plan_seconds), ours ? fmt::format("{:.2f}", fields) : "",
                     ours ? bytes_text(report.engine_bytes) : "", fmt::format("{:.0e}", row.error)});
    if (ours) {
      members.update(json_of(report));
      members["workspace_fields"] = fields;
    }
    if (rig_to_profile != nullptr && !row.implementation.operations.empty()) {
      const std::vector<ProfiledStep> steps = profile(row.implementation, *rig_to_profile);
      notes += fmt::format("\nSteps of {}\n{}", row.name, profile_text(steps));
      members["steps"] = json_of(steps);
    }
    items.emplace_back(members);
  }

  void add_to_last(const Row& row, const Figures& figures) {
    for (const auto& [name, value] : figures) {
      items.back()[name] = value;
      notes += fmt::format("{}: {} {:.4g}\n", row.name, name, value);
    }
  }
};

}  // namespace

Implementation plain_fft(Rig& rig, const TransformSpec& spec, const Options& options) {
  Implementation implementation = fft_implementation(rig.comm(), spec, options);
  if (options.workspace == Workspace::caller) {  // Taking it is then no part of the time to plan.
    std::shared_ptr<Buffer<char>> workspace;
    const Index bytes = implementation.plan->workspace_bytes();
    together([&] { workspace = std::make_shared<Buffer<char>>(options.device, bytes); }, rig.comm());
    implementation.plan->set_workspace(workspace->data(), bytes);
    for (CheckedCall& call : implementation.sequence.calls) {
      call.run = [run = call.run, workspace](void* in, void* out) { run(in, out); };
    }
  }
  return implementation;
}

Comparison::Comparison(std::string name, const BenchmarkFlags& flags)
    : name_(std::move(name)), flags_(flags), options_(options_to_run(flags.device, flags.settings)) {
  for (const std::string& settings : flags.variants) {
    Variant& variant = variants_.emplace_back(Variant{settings, options_});
    std::istringstream words(settings == "default" ? "" : settings);
    for (std::string setting; words >> setting;) {
      apply_setting(variant.options, setting);
    }
    if (variant.options.device != options_.device) {
      refuse("all variants run on one device. Choose it with --device.");
    }
  }
  together([&] { store(); });
}

Comparison::~Comparison() = default;  // Here, where Json is a complete type.

void Comparison::run(MPI_Comm comm, const TransformSpec& spec, const Maker& subject, const Entry& baseline,
                     const Entry& rival) {
  Rig rig(comm, device(), device() == Device::cuda ? gpu_inspector() : host_inspector(Device::cpu));
  std::vector<Row> rows;
  rows.reserve(variants_.size() + 2);
  for (const Variant& variant : variants_) {
    rows.push_back(enter({variant.name, subject}, rig, spec, variant.options));
  }
  for (const Entry* other : {&rival, &baseline}) {
    if (other->make) {
      rows.push_back(enter(*other, rig, spec, options_));
    }
  }
  measure(rows, rig, device(), spec.precision, flags_, checker_);

  Sheet sheet;
  for (std::size_t r = 0; r < rows.size(); ++r) {
    const double speedup = baseline.make ? rows.back().timing.best / rows[r].timing.best : NAN;
    sheet.add(rows[r], speedup, flags_.profile ? &rig : nullptr);
    if (rows[r].failure.empty()) {
      sheet.add_to_last(rows[r], rows[r].implementation.figures);
    }
    if (figures_ && rows[r].failure.empty()) {
      sheet.add_to_last(rows[r], figures_(rows[r].implementation, rows[r].timing, rig));
    }
    failures_ += rows[r].failure.empty() ? 0 : 1;
    if (r < variants_.size()) {
      variants_[r].speedups.push_back(speedup);
    }
    if (r < variants_.size() && rival.make) {
      sheet.add_to_last(rows[r], {{"speedup_over_rival", rows[variants_.size()].timing.best / rows[r].timing.best}});
    }
  }
  Json members = labels_;
  members.update(json_of(spec));
  members["ranks"] = rank_count(comm);
  if (baseline.make) {
    members["baseline"] = sheet.items.back();
    sheet.items.pop_back();
  }
  if (rival.make) {
    members["rival"] = sheet.items.back();
    sheet.items.pop_back();
  }
  members["variants"] = sheet.items;
  cases_.push_back(members);
  if (!flags_.json) {
    std::string labels;
    for (const auto& [name, value] : labels_) {
      labels += fmt::format(", {}: {}", name, value);
    }
    print(fmt::format("{}: {} on {}, ranks: {}{}\n{}{}\n", name_, name_of(spec), name_of(device()), rank_count(comm),
                      labels, table_text(sheet.table, 2), sheet.notes));
  }
  together([&] { store(); }, comm);
}

void Comparison::run_all(const Maker& subject, const Entry& baseline) {
  for (const TransformSpec& spec : flags_.specs.combinations()) {
    run(world(), spec, subject, baseline);
  }
  finish();
}

void Comparison::finish() const {
  Table means;
  for (const Variant& variant : variants_) {
    double mean = 1;
    for (const double speedup : variant.speedups) {
      mean *= std::pow(speedup, 1 / static_cast<double>(variant.speedups.size()));
    }
    if (cases_.size() > 1 && !std::isnan(mean)) {
      means.push_back({variant.name, ratio_text(mean)});
    }
  }
  if (flags_.json) {
    print(document());
  } else if (!means.empty()) {
    print(fmt::format("Geometric mean of the speed-up, over {} cases\n{}\n", cases_.size(), table_text(means)));
  }
  if (const double failures = largest(failures_); failures > 0) {
    throw Error(ErrorCode::internal,
                fmt::format("{:.0f} of the implementations failed; the results say why.", failures));
  }
}

std::string Comparison::document() const {
  return json_document({{"benchmark", name_},
                        {"version", version()},
                        {"device", name_of(device())},
                        {"settings", flags_.settings},
                        {"cases", cases_}});
}

/// After every case, so that a job that runs out of time keeps those that it finished.
void Comparison::store() const {
  if (is_root() && flags_.output) {
    detail::replace_file(*flags_.output, document());
  }
}

}  // namespace dtfft::cli
