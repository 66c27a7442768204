#include "cli/report_text.hpp"

#include <nlohmann/json.hpp>

namespace dtfft::cli {

std::string choices_text(const Report& report) {
  std::string text = fmt::format("grid {}x{}, {}", report.grid.p, report.grid.q, report.backend);
  if (!report.engine.empty()) {
    text += ", " + report.engine;
  }
  if (!report.fusion.empty() && report.fusion != "auto") {
    text += ", fusion " + report.fusion;
  }
  if (report.chunks > 1) {
    text += fmt::format(", {} chunks", report.chunks);
  }
  if (report.batch_parts > 1) {
    text += fmt::format(", {} parts", report.batch_parts);
  }
  if (report.rounds > 1) {
    text += fmt::format(", {} rounds", report.rounds);
  }
  if (report.graph) {
    text += ", graph";
  }
  return text;
}

Json json_of(const Report& report) {
  return {{"grid", Dims{report.grid.p, report.grid.q}},
          {"backend", report.backend},
          {"engine", report.engine},
          {"fusion", report.fusion},
          {"chunks", report.chunks},
          {"batch_parts", report.batch_parts},
          {"rounds", report.rounds},
          {"graph", report.graph},
          {"field_bytes", report.field_bytes},
          {"workspace_bytes", report.workspace_bytes},
          {"engine_bytes", report.engine_bytes},
          {"backend_bytes", report.backend_bytes},
          {"predicted_seconds", report.predicted_seconds}};
}

}  // namespace dtfft::cli
