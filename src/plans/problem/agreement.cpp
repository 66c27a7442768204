#include "plans/problem/agreement.hpp"

#include "runtime/agreement/agreement.hpp"
#include "support/names.hpp"

namespace dtfft::detail {
namespace {

using NamedValues = std::vector<std::pair<std::string, std::string>>;

/// Throws on all ranks, naming the first value in which any differs from rank 0.
void agree_on(const Communicator& ranks, const NamedValues& values) {
  std::string mine;
  for (const auto& [name, value] : values) {
    mine += value + '\n';
  }
  const std::string first = ranks.broadcast(mine);
  const auto theirs = split(first, "\n");
  ranks.together([&] {
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i].second != theirs[i]) {
        fail(ErrorCode::mismatch,
             "the ranks disagree on {}: rank 0 has {}, but rank {} has {}. All must give the same.", values[i].first,
             theirs[i], ranks.rank(), values[i].second);
      }
    }
  });
}

}  // namespace

void refuse_problem(const Communicator& ranks, const Error& cause) {
  check_on_each_rank(ranks, [&] { throw cause; });
  throw cause;
}

Problem agree_on_problem(const Communicator& ranks, const Dims& dims, Kind kind, Precision precision,
                         const Options& options) {
  std::optional<Problem> checked;
  check_on_each_rank(ranks, [&] { checked.emplace(dims, kind, precision, options, ranks.size(), ranks.rank()); });
  Problem problem = std::move(checked).value();

  NamedValues shared = problem.fields;
  std::erase_if(shared, [](const auto& field) {
    const auto personal = name_list("max_workspace", "tuning_file", "kernel_cache", "log");
    return std::find(personal.begin(), personal.end(), field.first) != personal.end();
  });
  agree_on(ranks, shared);

  for (const auto& given : problem.options.layouts) {
    const Space space = given.first;
    problem.note_layouts(space, ranks.all_gather_one(given.second));
    const Boxes& boxes = problem.caller_boxes[static_cast<int>(space)];
    ranks.together([&] { check_no_overlap(boxes, ranks.rank(), name_of(space)); });
    check_no_gap(boxes, problem.extents(space), name_of(space));
  }
  return problem;
}

}  // namespace dtfft::detail
