#include "kernels/line_emulator.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <list>

#include "backends/fft/native_gpu/lowering.hpp"
#include "kernels/fft/gpu/line_launch.hpp"
#include "kernels/optimizer/line_candidates.hpp"
#include "kernels/optimizer/plane_optimizer.hpp"
#include "support/random.hpp"

namespace dtfft::test {
namespace {

using detail::LineChoice;
using detail::LineList;
using detail::PlaneChoice;
using detail::PlaneList;
using detail::PointList;

/// The tables of one run.
class HostTables final : public detail::LaunchTables {
 public:
  explicit HostTables(detail::Addresses areas) : areas_(areas) {}

  const long long* hold_entries(std::span<const long long> entries) override {
    return entries_.emplace_back(entries.begin(), entries.end()).data();
  }

  void* const* hold_addresses(const std::vector<int>& areas) override {
    std::vector<void*>& addresses = addresses_.emplace_back(areas.size());
    std::ranges::transform(areas, addresses.begin(), [&](int area) { return areas_[area]; });
    return addresses.data();
  }

 private:
  detail::Addresses areas_;
  std::list<std::vector<long long>> entries_;
  std::list<std::vector<void*>> addresses_;
};

/// The same for all Stages of one kind and shape, so that ranks share kernels.
LineChoice any_choice(const LineList& list) {
  Random random(list.length * 1000 + static_cast<int>(list.kind) * 10 + list.axis);
  const std::vector<int> radices = random.pick(detail::radix_candidates(list));
  std::vector<LineChoice> choices = detail::line_candidates(list, radices, detail::named_gpu("h100"));
  const auto is_alone = [](const LineChoice& choice) { return choice.cluster == 1; };
  if (!std::ranges::all_of(choices, is_alone)) {  // So few lines are that long that each has to take a cluster.
    std::erase_if(choices, is_alone);
  }
  return random.pick(choices);
}

PlaneChoice any_choice(const PlaneList& list) {
  return Random(list.axes[0].length).pick(detail::rank_plane_kernels(list, detail::named_gpu("h100"))).choice;
}

// Each of these defines `kernel`.

std::string source_of(const LineList& list) {
  return line_spec(list, any_choice(list)) +
         fmt::format("constexpr auto kernel = emulated::lines<{}, Spec>;\n", tile_template(list));
}

std::string source_of(const PlaneList& list) {
  return plane_specs(list, any_choice(list)) + "constexpr auto kernel = emulated::planes<first::Spec, second::Spec>;\n";
}

std::string source_of(const PointList& list) {
  return list.spec() + "constexpr auto kernel = emulated::points<Spec>;\n";
}

std::vector<PointList> point_lists(const detail::Stage& stage) { return PointList::of(stage).value(); }

}  // namespace

void LineEmulator::add(const std::vector<detail::Schedule>& schedules) {
  for (const detail::Schedule& schedule : schedules) {
    for (const detail::Stage& stage : schedule.stages) {
      if (stage.engine == Engine::native || stage.pointwise() != nullptr) {
        add(stage);
      }
    }
  }
}

void LineEmulator::add(const detail::Stage& stage) {
  if (stage.ffts().empty()) {
    for (const PointList& list : point_lists(stage)) {
      numbers_.try_emplace(source_of(list), numbers_.size());
    }
    return;
  }
  if (takes_planes(stage)) {
    numbers_.try_emplace(source_of(PlaneList::of(stage).value()), numbers_.size());
    return;
  }
  for (const LineList& list : line_passes(stage)) {
    numbers_.try_emplace(source_of(list), numbers_.size());
  }
}

void LineEmulator::compile() {
  std::string source = "#include \"tests/kernels/emulated_block.cuh\"\nusing namespace dtfft::detail;\n";
  for (const auto& [spec, number] : numbers_) {
    source += fmt::format("namespace k{0} {{\n{1}extern \"C\" {{ auto* launch{0} = emulated::launch<kernel>; }}\n}}\n",
                          number, spec);
  }
  static int libraries = 0;  // One that was closed may stay loaded, so each needs a name of its own.
  const std::string file =
      std::filesystem::temp_directory_path() / fmt::format("dtfft_lines_{}_{}", getpid(), libraries++);
  std::ofstream(file + ".cpp") << source;
  const std::string command = fmt::format(
      "'{0}' -std=c++20 -w -shared -fPIC -ffp-contract=off -Dalways_inline=unused -I'{1}' -I'{1}/src' '{2}.cpp' -o "
      "'{2}.so'",
      HOST_COMPILER, PROJECT_FOLDER, file);
  if (std::system(command.c_str()) != 0) {  // NOLINT(cert-env33-c): the command is the test's own.
    throw std::runtime_error("This failed: " + command);
  }
  library_ = std::shared_ptr<void>(dlopen((file + ".so").c_str(), RTLD_NOW), dlclose);
  std::filesystem::remove(file + ".cpp");
  std::filesystem::remove(file + ".so");
}

void LineEmulator::run(const detail::Stage& stage, const detail::RunContext& context) const {
  if (stage.ffts().empty()) {
    for (const PointList& list : point_lists(stage)) {
      run_points(list, context);
    }
    return;
  }
  if (takes_planes(stage)) {
    run_planes(PlaneList::of(stage).value(), context.areas);
    return;
  }
  for (const LineList& list : line_passes(stage)) {
    run_lines(list, context);
  }
}

void LineEmulator::run_points(const PointList& list, const detail::RunContext& context) const {
  detail::Points points = list.points();
  detail::ProgramLaunch program(list.placed, list.box);
  const std::array<void*, 2> arguments{&points, program.arguments(context.areas, {context.numbers, context.totals})};
  launch(source_of(list), list.blocks(), 1, detail::point_threads, list.shared_bytes(), arguments.data());
}

void LineEmulator::run_lines(const LineList& list, const detail::RunContext& context) const {
  const LineChoice choice = any_choice(list);
  const std::vector<std::byte> twiddles = detail::TwiddleTable(list, choice).bytes(list.precision);
  HostTables tables(context.areas);
  for (const detail::LineGroup& group : list.groups) {
    detail::LineLaunch lines(list, group, choice, twiddles.data(), list.axis == 1, tables);
    const std::array<void*, 2> arguments{lines.arguments(context.areas),
                                         lines.program_arguments(context.areas, {context.numbers, context.totals})};
    launch(source_of(list), lines.blocks(), choice.cluster, choice.block_threads(),
           detail::TileLayout(list, choice).shared_bytes, arguments.data());
  }
}

void LineEmulator::run_planes(const PlaneList& list, detail::Addresses areas) const {
  const PlaneChoice choice = any_choice(list);
  std::array<std::vector<std::byte>, 2> twiddles;
  HostTables tables(areas);
  std::vector<detail::LineLaunch> axes;
  for (const int turn : {0, 1}) {
    const LineList& lines = list.axes[turn];
    twiddles[turn] = detail::TwiddleTable(lines, choice[turn]).bytes(lines.precision);
    axes.emplace_back(lines, lines.groups.front(), choice[turn], twiddles[turn].data(), false, tables);
  }
  detail::PlaneOrder order = plane_order(list, choice, {});  // Without multiprocessors, the lag is the least.
  std::vector<unsigned> counts(1 + order.planes);
  order.counts = counts.data();
  const std::array<void*, 3> arguments{axes[0].arguments(areas), axes[1].arguments(areas), &order};
  launch(source_of(list), tickets(order), 1, choice[0].block_threads(), shared_bytes(list, choice), arguments.data());
}

void LineEmulator::launch(const std::string& source, Index blocks, int cluster, int threads, int shared_bytes,
                          void* const* arguments) const {
  using Launch = bool (*)(long long blocks, int cluster, int threads, int shared_bytes, void* const* arguments);
  const std::string name = fmt::format("launch{}", numbers_.at(source));
  if (!(*static_cast<Launch*>(dlsym(library_.get(), name.c_str())))(blocks, cluster, threads, shared_bytes,
                                                                    arguments)) {
    throw std::logic_error("This kernel misses a barrier, or leaves its shared memory:\n" + source);
  }
}

}  // namespace dtfft::test
