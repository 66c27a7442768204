#include "plans/choose/report_text.hpp"

#include <algorithm>

#include "plans/problem/option_text.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

std::string cell(Index bytes) { return bytes == 0 ? "" : bytes_text(bytes); }

std::string choices_line(const Report& report) {
  std::string text = fmt::format("grid {}, backend {}", grid_text(report.grid), report.backend);
  if (report.chunks > 1) {
    text += fmt::format(", {} chunks", report.chunks);
  }
  if (report.batch_parts > 1) {
    text += fmt::format(", the batch in {} parts", report.batch_parts);
  }
  if (report.rounds > 1) {
    text += fmt::format(", {} rounds", report.rounds);
  }
  if (!report.engine.empty()) {
    text += ", engine " + report.engine;
  }
  if (!report.fusion.empty() && report.fusion != "auto") {
    text += ", fusion " + report.fusion;
  }
  if (report.graph) {
    text += ", as a CUDA graph";
  }
  return text + '\n';
}

std::string memory_line(const Report& report) {
  std::string text = "workspace " + bytes_text(report.workspace_bytes);
  if (report.field_bytes > 0) {
    text += fmt::format(" ({:.2f} local fields)",
                        static_cast<double>(report.workspace_bytes) / static_cast<double>(report.field_bytes));
  }
  if (report.backend_bytes > 0) {
    text += fmt::format(", about {} for the back end", bytes_text(report.backend_bytes));
  }
  if (report.engine_bytes > 0) {
    text += fmt::format(", and {} for the FFT engine", bytes_text(report.engine_bytes));
  }
  return text + '\n';
}

}  // namespace

std::string report_text(const Report& report) {
  std::string text = choices_line(report) + memory_line(report);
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
