#pragma once

#include <mpi.h>

#include <dtfft/options.hpp>
#include <dtfft/report.hpp>
#include <dtfft/types.hpp>
#include <optional>
#include <string>
#include <vector>

#include "cli/output.hpp"
#include "support/fail.hpp"
#include "support/names.hpp"

// What a command is asked to transform, and with which options.
namespace dtfft::cli {

using detail::name_of;
using detail::refuse;

struct TransformSpec {
  Dims dims;
  Kind kind = Kind::c2c;
  Precision precision = Precision::float64;
};

/// The values of a repeatable --dims, --kind and --precision.
struct SpecLists {
  std::vector<std::string> dims{};
  std::vector<Kind> kinds{Kind::c2c};
  std::vector<Precision> precisions{Precision::float64};

  [[nodiscard]] std::vector<TransformSpec> combinations() const;
};

/// Sets one "key=value".
void apply_setting(Options& options, const std::string& setting);

/// Applies every --set. Needs neither MPI nor a GPU.
Options with_settings(Options options, const std::vector<std::string>& settings);

/// --device and --set, for a plan that will run. `auto` takes the GPU if every rank has one, and on the GPU each rank
/// selects its own. Collective.
Options options_to_run(const std::string& device, const std::vector<std::string>& settings);

/// Refuses unless the ranks have room for so many copies of the field. It belongs before the plan, which may take long
/// to find that a size cannot fit. Collective.
void check_room_for(int copies, const TransformSpec& spec, const Options& options, MPI_Comm comm);

/// Puts the ranks of a machine on paper on nodes of a typical size, unless a size is given or one such node holds them
/// all. Returns whether it did.
bool assume_typical_nodes(Machine& machine, Device device);
inline constexpr const char* assumed_nodes_note = " (assumed; see --ranks-per-node)";

/// The text forms of an enumeration, in the order of its values.
template <class Enum>
std::vector<std::string> names_of() {
  constexpr auto all = detail::names(Enum{});
  return {all.begin(), all.end()};
}

inline std::vector<std::string> kind_names() { return names_of<Kind>(); }
inline std::vector<std::string> precision_names() { return names_of<Precision>(); }

/// Which of `words` was typed, in any letter case.
std::optional<std::size_t> find_word(const std::string& typed, const std::vector<std::string>& words);

std::string name_of(const TransformSpec& spec);  ///< "512x512x256 r2c double"
Json json_of(const TransformSpec& spec);

}  // namespace dtfft::cli
