#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>
#include <system_error>

#include "cli/ranks.hpp"
#include "cli/report_text.hpp"
#include "commands/commands.hpp"
#include "measure/implementation.hpp"
#include "support/atomic_file.hpp"

namespace dtfft::cli {
namespace {

/// A plan goes on without a file that it cannot write. Here that would waste the run, so find out first.
void expect_writable(const std::string& path) {
  if (!is_root()) {
    return;
  }
  const std::size_t slash = path.rfind('/');
  const std::string folder = slash == std::string::npos ? "." : path.substr(0, slash + 1);
  if (access(folder.c_str(), W_OK) != 0) {
    throw Error(ErrorCode::io, fmt::format("the tuning file '{}' cannot be written in '{}': {}.", path, folder,
                                           std::generic_category().message(errno)));
  }
  detail::refuse_read_only(path);
}

/// A plan that tunes leaves a table even if it had nothing to measure.
bool holds_table(const std::string& path) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(path, error)) {
    return false;
  }
  const Json table = Json::parse(std::ifstream(path), nullptr, false);
  return table.contains("rows") || std::filesystem::is_empty(path, error);
}

/// Changes when the file is written, since a new one takes its place.
ino_t identity(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 ? status.st_ino : 0;
}

}  // namespace

void run_tune(const TuneFlags& flags) {
  const std::vector<TransformSpec> specs = flags.specs.combinations();
  const std::string& path = flags.tuning_file;
  const bool fft = flags.op == "fft";
  Options options = options_to_run(flags.device, flags.settings);
  options.tuning_file = path;
  options.effort = options.effort.value_or(Effort::measure);
  if (path.empty() || options.effort == Effort::estimate) {
    refuse("tuning needs a file name, and effort=measure or effort=patient.");
  }
  together([&] { expect_writable(path); });
  for (const TransformSpec& spec : specs) {
    check_room_for(1, spec, options, world());
  }

  ProgressBar bar;
  Table table{{"problem", "choices", "measured", "time"}};
  std::vector<Json> results;
  for (const TransformSpec& spec : specs) {
    const std::string label = fmt::format("{} ({} of {})", name_of(spec), results.size() + 1, specs.size());
    bool measured = false;
    options.progress = [&](std::string_view task, int done, int steps) {
      measured = true;
      bar(fmt::format("{}: {}", label, task), done, steps);
    };
    const ino_t before = identity(path);
    const Implementation implementation = (fft ? fft_implementation : transpose_implementation)(world(), spec, options);
    together([&] {
      if (is_root() && (measured ? identity(path) == before : !holds_table(path))) {
        throw Error(ErrorCode::io, fmt::format("the choices were not stored in '{}'. Name another file.", path));
      }
    });
    const Report report = summarize(implementation);
    table.push_back(
        {name_of(spec), choices_text(report), measured ? "now" : "no", seconds_text(implementation.plan_seconds)});
    Json& result = results.emplace_back(json_of(spec));
    result.update(json_of(report));
    result.update({{"measured", measured}, {"plan_seconds", implementation.plan_seconds}});
  }
  bar(path, static_cast<int>(specs.size()), static_cast<int>(specs.size()));
  bar.clear();
  print(flags.json ? json_document({{"tuning_file", path},
                                    {"device", name_of(options.device)},
                                    {"ranks", rank_count()},
                                    {"plans", results}})
                   : table_text(table, 3));
}

}  // namespace dtfft::cli
