#include "plans/paper/simulation.hpp"

#include <cmath>
#include <optional>
#include <stdexcept>

#include "backends/fft/cufft/call.hpp"
#include "backends/fft/cufft/layout.hpp"
#include "backends/fft/engine.hpp"
#include "kernels/pointwise/point_list.hpp"
#include "kernels/pointwise/pointwise_source.hpp"
#include "plans/paper/simulated_program.hpp"
#include "support/overloaded.hpp"

namespace dtfft::test {
namespace {

using detail::Area;
using detail::AxisFft;
using detail::Box;
using detail::Element;
using detail::Inbox;
using detail::Point;
using detail::Schedule;
using detail::Stage;
using detail::Step;
using detail::View;

const Value spoilt(NAN, NAN);

/// Memory is simulated in cells of this size. A double lies in the first of its two.
constexpr Index cell_bytes = sizeof(float);

void require(bool holds, const char* what) {
  if (!holds) {
    throw std::logic_error(what);
  }
}

template <class Visit>
void each_point(const Box& box, Visit visit) {
  for (Index n = 0; n < box.volume(); ++n) {
    Point p = box.start;
    for (Index axis = 0, rest = n; axis < 4; rest /= box.count[axis++]) {
      p[axis] += rest % box.count[axis];
    }
    visit(p);
  }
}

/// The values of a Box.
struct Grid4 {
  Box box;
  std::vector<Value> values = std::vector<Value>(box.volume());

  Value& operator[](const Point& p) {
    require(!intersect(box, {p, {1, 1, 1, 1}}).empty(), "a View leaves its Stage's Box");
    return values[detail::dense_view(box, detail::natural_order, 0).part({p, {}}).location.offset];
  }
};

bool all_inside(const detail::Views& views, const Box& box) {
  return std::all_of(views.begin(), views.end(),
                     [&](const View& view) { return intersect(view.box, box) == view.box; });
}

/// The pointwise kernel and cuFFT's callbacks share their code, and its limits.
void require_pointwise_code_fits(const Stage& stage) {
  const detail::Operand* const multiplier = stage.multiplier();
  require(all_inside(stage.input.views, stage.input.box) &&
              (multiplier == nullptr || all_inside(multiplier->views, stage.output.box)),
          "a View reaches past its Stage's Box");
  require(!stage.input.as_floats && !stage.output.as_floats, "pointwise code cannot convert");
  require(std::max(stage.input.views.size(), stage.output.views.size()) <= detail::most_pointwise_views,
          "pointwise code has too many Views");
}

Point moved(Point p, int axis, Index to) {
  p[axis] = to;
  return p;
}

Grid4 fourier(Grid4 in, const AxisFft& fft) {
  Grid4 out{in.box.with(fft.axis, 0, fft.forward() ? fft.full() : fft.length)};
  each_point(out.box, [&](const Point& p) {
    for (Index j = 0; j < in.box.count[fft.axis]; ++j) {
      const Value term =
          in[moved(p, fft.axis, j)] * half_turns((fft.forward() ? -2 : 2) * (j * p[fft.axis] % fft.length), fft.length);
      out[p] += fft.halves && !fft.forward() ? term.real() * half_spectrum_weight(j, fft.length) : term;
    }
  });
  return out;
}

Grid4 transformed(Grid4 in, const AxisFft& fft) {
  if (fft.is_fourier()) {
    return fourier(std::move(in), fft);
  }
  const Triple extents{in.box.count[0], in.box.count[1], in.box.count[2]};
  Problem problem{{extents.begin(), extents.end()}, Kind::c2c, Precision::float64, {}};
  problem.options.transforms.assign(3, Transform::none);
  problem.options.transforms[fft.axis] = fft.transform;
  const Values values{extents, in.box.count[3], in.values};
  return {in.box, (fft.forward() ? direct_forward(problem, values) : direct_backward(problem, values)).data};
}

Grid4 mapped(Grid4 in, const detail::RealToRealMap& map, const Box& lines) {
  const AxisFft& fft = map.fft;
  Grid4 out{lines};
  const std::vector<detail::MapRow> table = rows_of(map);
  each_point(lines, [&](const Point& p) {
    const detail::MapRow& mix = table[p[fft.axis]];
    out[p] = Value(mix.weight[0]) * in[moved(p, fft.axis, mix.from[0])] +
             Value(mix.weight[1]) * in[moved(p, fft.axis, mix.from[1])];
  });
  return out;
}

/// Between real lines, and half as many complex ones.
Grid4 paired(Grid4 in, int axis, const Box& to, bool joins) {
  Grid4 out{to};
  each_point(joins ? in.box : to, [&](const Point& p) {
    const Index line = p[axis] - to.start[axis];
    const Point pair = moved(p, axis, to.start[axis] + line / 2);
    if (joins) {
      const long double number = in[p].real();
      out[pair] = line % 2 == 0 ? Value(number, out[pair].imag()) : Value(out[pair].real(), number);
    } else {
      out[p] = line % 2 == 0 ? in[pair].real() : in[pair].imag();
    }
  });
  return out;
}

/// All that a Stage may write.
std::vector<detail::Operand> results_of(const Stage& stage) {
  std::vector results{stage.output};
  results[0].views = detail::clipped(stage.output.views, stage.output.box);
  std::ranges::copy(stage.temporaries, std::back_inserter(results[0].views));
  if (const detail::Pointwise* const step = stage.pointwise()) {
    for (const detail::Program::Store& store : step->program->stores) {
      results.push_back(step->arrays[store.array]);
    }
  }
  return results;
}

class Simulation {
 public:
  Simulation(const std::vector<Schedule>& schedules, std::vector<RankMemory>& cells, RunKernel run_kernel,
             detail::Addresses on_host)
      : schedules_(schedules),
        memory_(cells),
        run_kernel_(std::move(run_kernel)),
        numbers_(schedules, on_host),
        next_(schedules.size()) {}

  /// Each rank runs as far ahead as it can, in turn.
  void run() {
    for (bool moved_on = true; moved_on;) {
      moved_on = false;
      for (rank_ = 0; rank_ < std::ssize(schedules_); ++rank_) {
        while (next_[rank_] < schedules_[rank_].steps.size() && try_step(schedules_[rank_].steps[next_[rank_]])) {
          ++next_[rank_];
          moved_on = true;
        }
      }
    }
    for (std::size_t rank = 0; rank < schedules_.size(); ++rank) {
      require(next_[rank] == schedules_[rank].steps.size(), "the ranks deadlock");
    }
  }

 private:
  /// An Area as the rank that holds it knows it, and that rank.
  [[nodiscard]] std::pair<Area, int> held_area(int rank, int number) const {
    const Area& area = schedules_[rank].areas.at(number);
    if (area.home != Area::Home::peer) {
      return {area, rank};
    }
    const Schedule& theirs = schedules_[area.rank];
    return {theirs.areas[theirs.inboxes.at(area.inbox).area], area.rank};
  }

  /// The place in a rank's memory of the home of one of its own Areas.
  [[nodiscard]] std::size_t home_of(const Area& area, int rank) const {
    return area.home == Area::Home::caller ? schedules_[rank].arrays.at(area.array).buffer : memory_[rank].size() - 1;
  }

  void require_signal_for(int rank, int number) const {
    const Area& area = schedules_[rank].areas.at(number);
    require(area.home != Area::Home::peer ||
                std::ranges::count(schedules_[rank].inboxes.at(area.inbox).targets, area.rank) == 1,
            "a rank writes to a peer that it does not signal");
  }

  long double* at(int rank, int number, Index bytes, Index length) {
    require_signal_for(rank, number);
    const auto [area, holder] = held_area(rank, number);
    require(number < std::ssize(schedules_[rank].arrays) ||
                (bytes >= 0 && bytes + length <= schedules_[rank].areas[number].bytes()),
            "an access leaves its Area");
    require(holder == rank || bytes + length <= area.bytes(), "a write leaves a peer's Area");
    std::vector<long double>& home = memory_[holder].at(home_of(area, holder));
    static_cast<void>(home.at((area.offset + bytes + length) / cell_bytes - 1));
    return &home.at((area.offset + bytes) / cell_bytes);
  }

  long double* element(const View& view, const Point& p, Element stored) {
    const Element held = schedules_[rank_].areas.at(view.location.area).element;
    const bool is_temporary = view.location.area >= std::ssize(schedules_[rank_].arrays);
    require(held == stored || (is_temporary && held == Element{stored.precision, true}), "an Area holds another type");
    return at(rank_, view.location.area, view.part({p, {}}).location.offset * stored.bytes(), stored.bytes());
  }

  Value read(const View& view, const Point& p, Element stored) {
    const long double* const from = element(view, p, stored);
    return {from[0], stored.complex ? from[stored.real_bytes() / cell_bytes] : 0};
  }

  Grid4 read(const detail::Views& views, const Box& box, Element stored) {
    Grid4 grid{box};
    for (const View& view : views) {
      each_point(view.zero ? Box{} : intersect(view.box, box),
                 [&](const Point& p) { grid[p] = read(view, p, stored); });
    }
    return grid;
  }

  void write(const View& view, const Point& p, Element stored, Value value) {
    long double* const to = element(view, p, stored);
    std::fill_n(to, stored.bytes() / cell_bytes, NAN);
    to[0] = value.real();
    if (stored.complex) {
      to[stored.real_bytes() / cell_bytes] = value.imag();
    }
  }

  void run_copies(const Stage& stage) {
    const bool adds = stage.write == detail::Write::add;
    for (const View& from : stage.input.views) {
      for (const View& to : stage.output.views) {
        Grid4 grid = read({from}, intersect(from.box, to.box), stage.input.stored());
        each_point(grid.box, [&](const Point& p) {
          const Value old = adds ? read(to, p, stage.output.stored()) : 0;
          write(to, p, stage.output.stored(), to.zero ? 0 : old + grid[p] * Value(stage.scale));
        });
      }
    }
  }

  void spoil_like_cufft(const Stage& stage) {
    const auto call = detail::CufftCall::of(stage);
    const bool loads = loads_by_callback(stage);
    const auto layout = cufft_layout(call.ffts, call.in, call.out);
    require(layout && (layout->calls.count == 1 || !(loads || stores_by_callback(stage))),
            "cuFFT cannot address a call");
    each_point(call.out.box, [&](const Point& p) { write(call.out, p, stage.output.element, spoilt); });
    if (!stage.output.element.complex && call.out.box.count[1] > 1 &&
        call.out.location.stride[1] == 2 * call.in.box.count[0]) {
      const Box padding = call.out.box.with(0, call.out.box.count[0], 1);  // As it takes the gap after a line to be.
      each_point(padding.with(1, padding.start[1], 1),
                 [&](const Point& p) { write(call.out, p, stage.output.element, 1); });
    }
    each_point(loads || !stage.output.element.complex ? call.in.box : Box{}, [&](const Point& p) {
      write(call.in, p, Element{stage.input.element.precision, true}, spoilt);
    });
  }

  static Grid4 apply_map(const Grid4& grid, const detail::RealToRealMap& map, const Box& output) {
    const int axis = map.fft.axis;
    if (map.spreads()) {
      return mapped(map.pair_axis < 0 ? grid : paired(grid, map.pair_axis, output.with(axis, 0, map.fft.length), true),
                    map, output);
    }
    const Grid4 lines = mapped(grid, map, grid.box.with(axis, 0, map.fft.length));
    return map.pair_axis < 0 ? lines : paired(lines, map.pair_axis, output, false);
  }

  /// The place of one of a Program's points among all modes of the Stage's transform. A zero slot has none.
  static std::optional<Point> among_all_modes(Point p, const detail::StageSteps& steps) {
    const bool is_spectral = steps.ffts_before().empty() ? !steps.ffts().empty() && !steps.ffts().front().forward()
                                                         : steps.ffts().front().forward();
    const AxisFft& fft = is_spectral ? steps.ffts().front() : AxisFft{};
    if (!is_spectral || p[fft.axis] < fft.low) {
      return p;
    }
    const bool is_kept = p[fft.axis] >= fft.slots - fft.high;
    return is_kept ? std::optional(moved(p, fft.axis, p[fft.axis] + fft.full() - fft.slots)) : std::nullopt;
  }

  Grid4 run_program(Grid4 in, const Stage& stage) {
    const detail::Pointwise& step = *stage.pointwise();
    const detail::Program& program = *step.program;
    const Box& fields = stage.output.box;
    Grid4 out{in.box.with(detail::batch_axis, fields.start[detail::batch_axis], fields.count[detail::batch_axis])};
    each_point(step.points, [&](const Point& p) {
      const std::optional<Point> place = among_all_modes(p, stage.steps);
      const auto of_field = [&](Index field) {
        return moved(*place, detail::batch_axis, p[detail::batch_axis] + field);
      };
      ProgramValues values;
      for (int field = 0; field < program.inputs; ++field) {
        values.fields.push_back(place ? in[of_field(field)] : 0);
      }
      for (const detail::Operand& array : step.arrays) {
        values.arrays.push_back(read(array.views.front(), p, array.element));
      }
      run_at_point(program, p, numbers_.context_of(rank_), values);
      for (Index field = 0; place && field < std::ssize(program.outputs); ++field) {
        out[of_field(field)] = values.fields[field];
      }
      for (const detail::Program::Store& store : program.stores) {
        write(step.arrays[store.array].views.front(), p, step.arrays[store.array].element, values.arrays[store.array]);
      }
    });
    return out;
  }

  /// Does what the steps of a Stage say.
  void run_steps(const Stage& stage) {
    Grid4 grid = read(stage.input.views, stage.input.box, stage.input.stored());
    const detail::Overloaded take{
        [&](const AxisFft& fft) { grid = transformed(grid, fft); },
        [&](const detail::RealToRealMap& map) { grid = apply_map(grid, map, stage.output.box); },
        [&](const detail::Pointwise& /*step*/) { grid = run_program(grid, stage); },
        [&](const detail::Multiply& multiply) {
          Grid4 factors = read(multiply.factors.views, grid.box, multiply.factors.element);
          each_point(grid.box, [&](const Point& p) { grid[p] *= factors[p]; });
        }};
    for (const detail::StageStep& step : stage.steps) {
      std::visit(take, step);
    }
    if (stage.engine == Engine::cufft) {
      spoil_like_cufft(stage);
    }
    write_output(stage, grid);
  }

  void write_output(const Stage& stage, Grid4& grid) {
    for (const View& to : detail::clipped(stage.output.views, stage.output.box)) {
      each_point(to.box, [&](const Point& p) {
        write(to, p, stage.output.stored(), to.zero ? 0 : grid[p] * Value(stage.scale));
      });
    }
  }

  /// Calls `visit(view, point, address)` for the elements of some Views in real memory.
  template <class Visit>
  static void each_address(const detail::Views& views, Element stored, detail::Addresses areas, Visit visit) {
    for (const View& view : views) {
      each_point(view.box, [&](const Point& p) {
        visit(view, p, areas[view.location.area] + view.part({p, {}}).location.offset * stored.bytes());
      });
    }
  }

  /// Gives `run_kernel_` real memory that holds the Stage's input and is NaN elsewhere, and takes back the output.
  void run_kernel_source(const Stage& stage) {
    constexpr Index guard = 512;
    std::vector<std::vector<std::byte>> homes;
    for (const RankMemory& of_rank : memory_) {
      for (const std::vector<long double>& home : of_rank) {
        homes.emplace_back(home.size() * cell_bytes + 2 * guard, std::byte{0xff});
      }
    }
    std::vector<std::byte*> areas;
    for (int number = 0; number < std::ssize(schedules_[rank_].areas); ++number) {
      const auto [area, holder] = held_area(rank_, number);
      areas.push_back(&homes[holder * memory_[holder].size() + home_of(area, holder)][guard] + area.offset);
    }
    for (const detail::Operand* operand : stage.operands()) {
      if (operand != &stage.output) {
        each_address(operand->views, operand->stored(), areas, [&](const View& view, const Point& p, std::byte* to) {
          put_value(to, operand->stored().precision, operand->element.complex, read(view, p, operand->stored()));
        });
      }
    }
    const std::vector<std::vector<std::byte>> before = homes;
    detail::RunContext context = numbers_.context_of(rank_);
    context.areas = areas;
    run_kernel_(stage, context);

    const std::vector<detail::Operand> results = results_of(stage);
    for (const detail::Operand& result : results) {
      const Element stored = result.stored();
      each_address(result.views, stored, areas, [&](const View& view, const Point& p, const std::byte* from) {
        write(view, p, stored, get_value(from, stored.precision, stored.complex));
      });
    }
    for (const detail::Operand& result : results) {
      each_address(result.views, result.stored(), areas, [&](const View& /*view*/, const Point& /*p*/, std::byte* at) {
        for (std::size_t i = 0; i < homes.size(); ++i) {
          if (std::less_equal()(homes[i].data(), at) && std::less()(at, homes[i].data() + homes[i].size())) {
            std::copy_n(&before[i][at - homes[i].data()], result.stored().bytes(), at);
          }
        }
      });
    }
    require(homes == before, "a kernel writes outside its output");
  }

  /// How many steps of these types a rank has reached.
  template <class... Actions>
  [[nodiscard]] Index reached(int rank) const {
    const std::vector<Step>& steps = schedules_[rank].steps;
    return std::count_if(steps.begin(), steps.begin() + static_cast<Index>(std::min(next_[rank] + 1, steps.size())),
                         [&](const Step& step) { return (step.is<Actions>() || ...); });
  }

  /// Whether `peers` have sent their Signal for an Inbox. On a GPU, each must be awaited by exactly those that get it.
  bool try_signals(int inbox, std::vector<int> Inbox::*peers, std::vector<int> Inbox::*theirs) {
    const auto signals = [&](int rank) { return reached<detail::OpenInbox, detail::CloseInbox>(rank); };
    return std::ranges::all_of(schedules_[rank_].inboxes[inbox].*peers, [&](int peer) {
      require(std::ranges::count(schedules_[peer].inboxes.at(inbox).*theirs, rank_) == 1, "a Signal is never sent");
      return signals(peer) >= signals(rank_);
    });
  }

  /// The first of two ranks to finish moves the messages both ways.
  bool try_finish(int index) {
    const detail::Exchange& exchange = schedules_[rank_].exchanges[index];
    for (const auto* messages : {&exchange.sends, &exchange.receives}) {
      for (const detail::Message& message : *messages) {
        if (reached<detail::FinishExchange>(message.peer) <= index) {
          return false;
        }
      }
    }
    for (int peer = 0; peer < std::ssize(schedules_); ++peer) {
      if (std::find(finished_.begin(), finished_.end(), std::pair(peer, index)) == finished_.end()) {
        deliver(index, rank_, peer);
        deliver(index, peer, rank_);
      }
    }
    finished_.emplace_back(rank_, index);
    return true;
  }

  void deliver(int index, int sender, int receiver) {
    const detail::Exchange& from = schedules_[sender].exchanges.at(index);
    const detail::Exchange& to = schedules_[receiver].exchanges.at(index);
    std::vector<detail::Message> sends = from.sends;
    std::vector<detail::Message> receives = to.receives;
    std::erase_if(sends, [&](const auto& m) { return m.peer != receiver; });
    std::erase_if(receives, [&](const auto& m) { return m.peer != sender; });
    require(sends.size() == receives.size(), "two ranks count their messages differently");
    for (std::size_t i = 0; i < sends.size(); ++i) {
      const Index bytes = sends[i].bytes;
      require(bytes == receives[i].bytes && from.colour == to.colour, "a message is not what its receiver expects");
      std::copy_n(at(sender, from.send_area, sends[i].offset, bytes), bytes / cell_bytes,
                  at(receiver, to.receive_area, receives[i].offset, bytes));
    }
  }

  bool run_stage(int index) {
    const Stage& stage = schedules_[rank_].stages[index];
    if (stage.engine != Engine::native && stage.pointwise() != nullptr) {
      require(stage.ffts().empty() && detail::PointList::of(stage) && !stage.input.as_floats && !stage.output.as_floats,
              "the point kernel cannot run a Stage");
    }
    if (stage.is_copy()) {
      run_copies(stage);
    } else if (stage.engine != Engine::native && stage.pointwise() == nullptr) {
      require_pointwise_code_fits(stage);
      run_steps(stage);
    } else if (run_kernel_) {
      run_kernel_source(stage);
    } else {
      run_steps(stage);
    }
    return true;
  }

  bool start_exchange(int index) {
    const detail::Exchange& exchange = schedules_[rank_].exchanges[index];
    for (const detail::Message& m : exchange.receives) {
      std::fill_n(at(rank_, exchange.receive_area, m.offset, m.bytes), m.bytes / cell_bytes, NAN);
    }
    return true;
  }

  bool try_combine(const detail::CombineTotals& combine) {
    for (int rank = 0; rank < std::ssize(schedules_); ++rank) {
      if (reached<detail::CombineTotals>(rank) < reached<detail::CombineTotals>(rank_)) {
        return false;
      }
    }
    numbers_.combine(rank_, combine.is_last);
    return true;
  }

  bool try_step(const Step& step) {
    return std::visit(
        detail::Overloaded{
            [&](const detail::RunStage& run) { return run_stage(run.stage); },
            [&](const detail::StartExchange& start) { return start_exchange(start.exchange); },
            [&](const detail::FinishExchange& finish) {
              return try_finish(finish.exchange) && (!finish.unpack || run_stage(*finish.unpack));
            },
            [&](const detail::OpenInbox& open) { return try_signals(open.inbox, &Inbox::targets, &Inbox::writers); },
            [&](const detail::CloseInbox& close) { return try_signals(close.inbox, &Inbox::writers, &Inbox::targets); },
            [&](const detail::CombineTotals& combine) { return try_combine(combine); }},
        step.action);
  }

  const std::vector<Schedule>& schedules_;
  std::vector<RankMemory>& memory_;
  RunKernel run_kernel_;
  SimulatedNumbers numbers_;
  std::vector<std::size_t> next_;
  std::vector<std::pair<int, int>> finished_;
  int rank_ = 0;
};

}  // namespace

void simulate(const std::vector<Schedule>& schedules, Precision precision, std::vector<RankMemory>& memory,
              const RunKernel& run_kernel, detail::Addresses on_host) {
  const std::size_t width = Element{precision}.real_bytes() / cell_bytes;
  std::vector<RankMemory> cells(memory.size(), RankMemory(memory.front().size()));
  const auto each_number = [&](auto move) {
    for (std::size_t rank = 0; rank < memory.size(); ++rank) {
      for (std::size_t home = 0; home < memory[rank].size(); ++home) {
        cells[rank][home].resize(memory[rank][home].size() * width, NAN);
        for (std::size_t i = 0; i < memory[rank][home].size(); ++i) {
          move(memory[rank][home][i], cells[rank][home][i * width]);
        }
      }
    }
  };
  each_number([](long double number, long double& cell) { cell = number; });
  Simulation(schedules, cells, run_kernel, on_host).run();
  each_number([](long double& number, long double cell) { number = cell; });
}

}  // namespace dtfft::test
