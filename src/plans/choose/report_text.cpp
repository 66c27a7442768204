#include "plans/choose/report_text.hpp"

#include <algorithm>

#include "plans/problem/option_text.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

std::string cell(Index bytes) { return bytes == 0 ? "" : bytes_text(static_cast<double>(bytes)); }

}  // namespace

std::string report_text(const Report& report) {
  std::string text = fmt::format("grid {}, backend {}", grid_text(report.grid), report.backend);
  text += report.chunks > 1 ? fmt::format(", {} chunks", report.chunks) : "";
  text += report.batch_parts > 1 ? fmt::format(", the batch in {} parts", report.batch_parts) : "";
  text += report.rounds > 1 ? fmt::format(", {} rounds", report.rounds) : "";
  text += report.engine.empty() ? "" : ", engine " + report.engine;
  text += report.fusion.empty() || report.fusion == "auto" ? "" : ", fusion " + report.fusion;
  text += report.graph ? ", as a CUDA graph" : "";
  text += "\nworkspace " + bytes_text(static_cast<double>(report.workspace_bytes));
  if (report.field_bytes > 0) {
    text += fmt::format(" ({:.2f} local fields)",
                        static_cast<double>(report.workspace_bytes) / static_cast<double>(report.field_bytes));
  }
  text += report.backend_bytes > 0 ? ", about " + cell(report.backend_bytes) + " for the back end" : "";
  text += report.engine_bytes > 0 ? ", and " + cell(report.engine_bytes) + " for the FFT engine\n" : "\n";

  std::size_t width = 5;
  for (const StepReport& step : report.steps) {
    width = std::max(width, step.name.size());
  }
  const auto row = [&](const auto&... cells) {
    text += fmt::format("{1:<{0}} {2:>11} {3:>11} {4:>11} {5:>8} {6:>13}\n", width, cells...);
  };
  const auto milliseconds = [](double seconds) { return fmt::format("{:.3f}", 1e3 * seconds); };
  row("step", "memory", "in node", "network", "messages", "predicted ms");
  for (const StepReport& step : report.steps) {
    row(step.name, cell(step.memory_bytes), cell(step.node_bytes), cell(step.network_bytes),
        step.messages == 0 ? "" : std::to_string(step.messages), milliseconds(step.predicted_seconds));
  }
  row("total", "", "", "", "", milliseconds(report.predicted_seconds));
  return text;
}

}  // namespace dtfft::detail
