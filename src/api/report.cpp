#include <dtfft/report.hpp>

#include "plans/choose/paper_plan.hpp"
#include "plans/choose/report_text.hpp"

namespace dtfft {

Report explain(const Dims& dims, Kind kind, Precision precision, const Options& options, const Machine& machine,
               Operation operation) {
  return detail::plan_on_paper(dims, kind, precision, options, machine, operation);
}

Report explain(const Dims& dims, Kind kind, Precision precision, const Options& options, const Machine& machine,
               std::string_view formula) {
  return detail::plan_on_paper(dims, kind, precision, options, machine, formula);
}

std::string to_string(const Report& report) { return detail::report_text(report); }

}  // namespace dtfft
