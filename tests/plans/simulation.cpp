#include "plans/simulation.hpp"

#include <cmath>
#include <stdexcept>

#include "backends/fft/mixing.hpp"
#include "geometry/fold.hpp"

namespace dtfft::test {
namespace {

using detail::Area;
using detail::Box;
using detail::Op;
using detail::Piece;
using detail::Point;
using detail::Schedule;
using detail::Stage;
using detail::Step;

const Value spoilt(NAN, NAN);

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
    require(!intersect(box, {p, {1, 1, 1, 1}}).empty(), "a Piece leaves its Stage's Box");
    return values[detail::dense_piece(box, detail::natural_order, 0).part({p, {}}).place.offset];
  }
};

bool all_inside(const detail::Pieces& pieces, const Box& box) {
  return std::all_of(pieces.begin(), pieces.end(),
                     [&](const Piece& piece) { return intersect(piece.box, box) == piece.box; });
}

Point moved(Point p, int axis, Index to) {
  p[axis] = to;
  return p;
}

Grid4 fourier(Grid4 in, const Op& op) {
  Grid4 out{in.box.with(op.axis, 0, op.forward() ? op.full() : op.length)};
  each_point(out.box, [&](const Point& p) {
    for (Index j = 0; j < in.box.count[op.axis]; ++j) {
      const Value term =
          in[moved(p, op.axis, j)] * half_turns((op.forward() ? -2 : 2) * (j * p[op.axis] % op.length), op.length);
      out[p] += op.halves && !op.forward() ? term.real() * half_spectrum_weight(j, op.length) : term;
    }
  });
  return out;
}

Grid4 mixed(Grid4 in, const Op& op, const Box& lines) {
  Grid4 out{lines};
  const std::vector<detail::Mix> table = mixing_table(op);
  each_point(lines, [&](const Point& p) {
    const detail::Mix& mix = table[p[op.axis]];
    out[p] = Value(mix.weight[0]) * in[moved(p, op.axis, mix.from[0])] +
             Value(mix.weight[1]) * in[moved(p, op.axis, mix.from[1])];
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
      line % 2 == 0 ? out[pair].real(in[p].real()) : out[pair].imag(in[p].real());
    } else {
      out[p] = line % 2 == 0 ? in[pair].real() : in[pair].imag();
    }
  });
  return out;
}

class Simulation {
 public:
  Simulation(const std::vector<Schedule>& schedules, Precision precision, std::vector<RankMemory>& memory)
      : schedules_(schedules),
        real_bytes_(precision == Precision::float32 ? 4 : 8),
        memory_(memory),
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
  long double* at(int rank, int number, Index bytes, Index length) {
    Area area = schedules_[rank].areas.at(number);
    require(number < detail::caller_areas || (bytes >= 0 && bytes + length <= area.bytes), "an access leaves its Area");
    if (area.home == Area::Home::peer) {
      const std::vector<Area>& theirs = schedules_[rank = area.rank].areas;
      area = *std::find_if(theirs.begin(), theirs.end(),
                           [&](const Area& a) { return a.landing == area.landing && a.home != Area::Home::peer; });
      require(bytes + length <= area.bytes, "a write leaves a peer's Area");
    }
    std::vector<long double>& home = memory_[rank][static_cast<int>(area.home)];
    static_cast<void>(home.at((area.offset + bytes + length) / real_bytes_ - 1));
    return &home.at((area.offset + bytes) / real_bytes_);
  }

  long double* element(const Piece& piece, const Point& p, bool complex) {
    const Index bytes = real_bytes_ * (complex ? 2 : 1);
    return at(rank_, piece.place.area, piece.part({p, {}}).place.offset * bytes, bytes);
  }

  Grid4 read(const detail::Pieces& pieces, const Box& box, bool complex) {
    Grid4 grid{box};
    for (const Piece& piece : pieces) {
      each_point(piece.zero ? Box{} : intersect(piece.box, box), [&](const Point& p) {
        const long double* const from = element(piece, p, complex);
        grid[p] = {from[0], complex ? from[1] : 0};
      });
    }
    return grid;
  }

  void write(const Piece& piece, const Point& p, bool complex, Value value, bool adds = false) {
    long double* const to = element(piece, p, complex);
    for (int part = 0; part < (complex ? 2 : 1); ++part) {
      to[part] = (adds ? to[part] : 0) + (part == 0 ? value.real() : value.imag());
    }
  }

  void run_copies(const Stage& stage) {
    for (const Piece& from : stage.gather) {
      for (const Piece& to : stage.scatter) {
        Grid4 grid = read({from}, intersect(from.box, to.box), stage.in.complex);
        each_point(grid.box, [&](const Point& p) {
          write(to, p, stage.in.complex, to.zero ? 0 : grid[p] * Value(stage.scale), stage.adds);
        });
      }
    }
  }

  void spoil_like_cufft(const Stage& stage) {
    const detail::Call& call = stage.call.value();
    std::vector<Op> ops = stage.ops;
    std::erase_if(ops, [](const Op& op) { return !op.is_fourier(); });
    const auto fold = fold_strides(ops, call.in, call.out);
    require(fold && (fold->calls.count == 1 || !(call.loads || call.stores)), "cuFFT cannot address a Call");
    require(call.loads || (stage.gather.size() == 1 && same_place(stage.gather[0], call.in)),
            "a Call misses its gather");
    require(call.stores || (stage.scatter.size() == 1 && same_place(stage.scatter[0], call.out) && stage.scale == 1 &&
                            stage.ops.back().is_fourier()),
            "a Call misses its scatter");
    each_point(call.out.box, [&](const Point& p) { write(call.out, p, stage.out.complex, spoilt); });
    if (!stage.out.complex && call.out.box.count[1] > 1 && call.out.place.stride[1] == 2 * call.in.box.count[0]) {
      const Box padding = call.out.box.with(0, call.out.box.count[0], 1);  // As it takes the gap after a line to be.
      each_point(padding.with(1, padding.start[1], 1), [&](const Point& p) { write(call.out, p, false, 1); });
    }
    each_point(call.loads || !stage.out.complex ? call.in.box : Box{},
               [&](const Point& p) { write(call.in, p, true, spoilt); });
  }

  void run_ops(const Stage& stage) {
    require(all_inside(stage.gather, stage.in_box) && all_inside(stage.multiplier, stage.out_box),
            "a Piece reaches past its Stage's Box");
    Grid4 grid = read(stage.gather, stage.in_box, stage.in.complex);
    for (const Op& op : stage.ops) {
      if (op.type == Op::Type::multiply) {
        Grid4 factors = read(stage.multiplier, grid.box, stage.out.complex && !stage.real_multiplier);
        each_point(grid.box, [&](const Point& p) { grid[p] *= factors[p]; });
      } else if (op.type == Op::Type::transform) {
        require(stage.call.has_value(), "a GPU Stage transforms without a Call");
        grid = fourier(grid, op);
      } else if (op.type == Op::Type::spread) {
        const Box lines = stage.out_box.with(op.axis, 0, op.length);
        grid = mixed(op.pair_axis < 0 ? grid : paired(grid, op.pair_axis, lines, true), op, stage.out_box);
      } else {
        grid = mixed(grid, op, grid.box.with(op.axis, 0, op.length));
        grid = op.pair_axis < 0 ? grid : paired(grid, op.pair_axis, stage.out_box, false);
      }
    }
    if (stage.call) {
      spoil_like_cufft(stage);
    }
    for (const Piece& to : stage.scatter) {
      each_point(to.box,
                 [&](const Point& p) { write(to, p, stage.out.complex, to.zero ? 0 : grid[p] * Value(stage.scale)); });
    }
  }

  /// How many steps of these types a rank has reached.
  [[nodiscard]] Index reached(int rank, Step::Type a, Step::Type b) const {
    const std::vector<Step>& steps = schedules_[rank].steps;
    return std::count_if(steps.begin(), steps.begin() + static_cast<Index>(std::min(next_[rank] + 1, steps.size())),
                         [&](const Step& s) { return s.type == a || s.type == b; });
  }

  bool try_meeting() {
    const Index mine = reached(rank_, Step::Type::open, Step::Type::close);
    const std::vector<Area>& areas = schedules_[rank_].areas;
    return std::all_of(areas.begin(), areas.end(), [&](const Area& area) {
      return area.home != Area::Home::peer || reached(area.rank, Step::Type::open, Step::Type::close) >= mine;
    });
  }

  /// The first of two ranks to finish moves the messages both ways.
  bool try_finish(int index) {
    const detail::Exchange& exchange = schedules_[rank_].exchanges[index];
    for (const auto* messages : {&exchange.sends, &exchange.receives}) {
      for (const detail::Message& message : *messages) {
        if (reached(message.peer, Step::Type::finish, Step::Type::finish) <= index) {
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
      std::copy_n(at(sender, from.send_area, sends[i].offset, bytes), bytes / real_bytes_,
                  at(receiver, to.receive_area, receives[i].offset, bytes));
    }
  }

  bool try_step(const Step& step) {
    const Schedule& schedule = schedules_[rank_];
    if (step.type == Step::Type::stage) {
      const Stage& stage = schedule.stages[step.index];
      stage.ops.empty() ? run_copies(stage) : run_ops(stage);
    } else if (step.type == Step::Type::start) {
      const detail::Exchange& exchange = schedule.exchanges[step.index];
      for (const detail::Message& m : exchange.receives) {
        std::fill_n(at(rank_, exchange.receive_area, m.offset, m.bytes), m.bytes / real_bytes_, NAN);
      }
    } else {
      return step.type == Step::Type::finish ? try_finish(step.index) : try_meeting();
    }
    return true;
  }

  const std::vector<Schedule>& schedules_;
  Index real_bytes_;
  std::vector<RankMemory>& memory_;
  std::vector<std::size_t> next_;
  std::vector<std::pair<int, int>> finished_;
  int rank_ = 0;
};

}  // namespace

void simulate(const std::vector<Schedule>& schedules, Precision precision, std::vector<RankMemory>& memory) {
  Simulation(schedules, precision, memory).run();
}

}  // namespace dtfft::test
