#include "layouts.hpp"

#include <algorithm>

#include "baselines.hpp"
#include "cli/ranks.hpp"
#include "features.hpp"
#include "memory.hpp"

namespace dtfft::cli {
namespace {

using Axes = std::array<int, 3>;  ///< The fastest first.
constexpr Axes xyz{0, 1, 2};
constexpr Axes xzy{0, 2, 1};
constexpr Axes zyx{2, 1, 0};

/// How another library lays out one space.
struct ArrayForm {
  Axes order;
  int cut_by_p;  ///< The axis that the first side of the process grid cuts. For slabs, that side is 1.
  int cut_by_q;
};

struct CallerLayouts {
  const char* name;
  ArrayForm physical;
  ArrayForm spectral;
  bool are_pencils = false;
  bool are_fftws = false;  ///< In place, with padded rows.
  bool interleave = false;
};

constexpr ArrayForm z_slabs{xyz, 1, 2};
constexpr ArrayForm fftw_transposed{xzy, 0, 1};

constexpr std::array<CallerLayouts, 6> all_layouts{{
    {.name = "numpy", .physical = z_slabs, .spectral = {xyz, 0, 1}},
    {.name = "fftw_transposed", .physical = z_slabs, .spectral = fftw_transposed, .are_fftws = true},
    {.name = "fftw_in_order", .physical = z_slabs, .spectral = z_slabs, .are_fftws = true},
    {.name = "fftw_many", .physical = z_slabs, .spectral = fftw_transposed, .are_fftws = true, .interleave = true},
    {.name = "2decomp_x", .physical = {xyz, 1, 2}, .spectral = {xyz, 0, 1}, .are_pencils = true},
    {.name = "2decomp_z", .physical = {zyx, 1, 2}, .spectral = {zyx, 0, 1}, .are_pencils = true},
}};

Grid grid_of(const CallerLayouts& layouts, int ranks) {
  std::array<int, 2> sides{0, layouts.are_pencils ? 0 : 1};
  MPI_Dims_create(ranks, 2, sides.data());
  return {sides[1], sides[0]};
}

/// This rank's Layout for one of `fields` that interleave. Its rows along x are `padding` elements longer.
Layout layout_of(const ArrayForm& form, const Dims& extents, Grid grid, Index fields, Index padding) {
  int rank = 0;
  MPI_Comm_rank(world(), &rank);
  Layout layout{.count = {extents[0], extents[1], extents[2]}, .size = fields};
  const auto cut = [&](int axis, Index part, Index parts) {
    layout.start[axis] = extents[axis] * part / parts;
    layout.count[axis] = extents[axis] * (part + 1) / parts - layout.start[axis];
  };
  cut(form.cut_by_p, rank % grid.p, grid.p);
  cut(form.cut_by_q, rank / grid.p, grid.q);
  for (const int axis : form.order) {
    layout.stride[axis] = layout.size;
    layout.size *= layout.count[axis] + (axis == 0 ? padding : 0);
  }
  return layout;
}

/// What the plans in these layouts have in common with their baseline.
Options like_layouts(const CallerLayouts& layouts, Index fields, Options options) {
  options.grid = grid_of(layouts, rank_count());
  options.batch = fields;
  return options;
}

Options in_layouts(const CallerLayouts& layouts, Index fields, const TransformSpec& spec, Options options) {
  if (spec.dims.size() != 3) {
    refuse("these layouts have three axes, but --dims has {}.", spec.dims.size());
  }
  options = like_layouts(layouts, fields, options);
  const bool is_real = spec.kind == Kind::r2c;
  const Dims modes{is_real ? spec.dims[0] / 2 + 1 : spec.dims[0], spec.dims[1], spec.dims[2]};
  const Index padding = is_real && layouts.are_fftws ? 2 * modes[0] - spec.dims[0] : 0;
  const Grid grid = options.grid.value();
  options.layouts = {{Space::physical, layout_of(layouts.physical, spec.dims, grid, fields, padding)},
                     {Space::spectral, layout_of(layouts.spectral, modes, grid, fields, 0)}};
  options.in_place = layouts.are_fftws;
  options.grow_layouts = true;
  return options;
}

/// With `workspace_fields` above 0, that is its max_workspace.
Maker plan_in(const CallerLayouts& layouts, Index fields, double workspace_fields) {
  return [&layouts, fields, workspace_fields](Rig& rig, const TransformSpec& spec, const Options& given) {
    Options options = in_layouts(layouts, fields, spec, given);
    if (workspace_fields > 0) {
      options.max_workspace = static_cast<Index>(workspace_fields * local_field_bytes(spec, options, rank_count()));
    }
    return layouts.interleave ? listed_fft(rig, spec, options, FieldPlaces::interleaved)
                              : plain_fft(rig, spec, options);
  };
}

Entry baseline_for(const CallerLayouts& layouts, Index fields, bool limits_workspace) {
  if (limits_workspace) {
    return {"no limit", plan_in(layouts, fields, 0)};
  }
  return {"default layouts", [&layouts, fields](Rig& rig, const TransformSpec& spec, const Options& options) {
            return plain_fft(rig, spec, like_layouts(layouts, fields, options));
          }};
}

Entry fftw_in(const CallerLayouts& layouts, Index fields, const std::string& wisdom) {
  const Entry fftw = fftw_mpi_baseline(wisdom, {.is_transposed = layouts.spectral.order == xzy, .fields = fields});
  return {fftw.name, [make = fftw.make](Rig& rig, const TransformSpec& spec, Options options) {
            options.in_place = true;
            return make(rig, spec, options);
          }};
}

}  // namespace

std::vector<std::string> layout_names() {
  std::vector<std::string> names(all_layouts.size());
  std::ranges::transform(all_layouts, names.begin(), &CallerLayouts::name);
  return names;
}

void compare_layouts(const BenchmarkFlags& flags) {
  Comparison comparison("layouts", flags);
  for (const TransformSpec& spec : flags.specs.combinations()) {
    for (const CallerLayouts& layouts : all_layouts) {
      if (!flags.layouts.empty() && std::ranges::count(flags.layouts, layouts.name) == 0) {
        continue;
      }
      const Index fields = layouts.interleave ? flags.batch : 1;
      const bool has_rival = layouts.are_fftws && comparison.device() == Device::cpu && !flags.no_baseline;
      comparison.label_cases({{"layout", layouts.name}});
      comparison.run(world(), spec, plan_in(layouts, fields, flags.workspace_fields),
                     baseline_for(layouts, fields, flags.workspace_fields > 0),
                     has_rival ? fftw_in(layouts, fields, flags.fftw_wisdom) : Entry{});
    }
  }
  comparison.finish();
}

}  // namespace dtfft::cli
