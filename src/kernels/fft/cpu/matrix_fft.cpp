// One long line as a matrix, whose columns fill the lanes (the four-step method). The columns are transformed,
// multiplied by twiddles, and stored as the rows of a second matrix. Transforming its columns gives the modes in order.
#include <algorithm>

#include "kernels/fft/cpu/core_fft.hpp"
#include "kernels/fft/cpu/factoring.hpp"

namespace dtfft::detail::cpu {
namespace {

/// So many bytes of each row are read at a time.
constexpr Index band_bytes = 512;

class MatrixFft final : public CoreFft {
 public:
  MatrixFft(Index length, const TileKernels& single_lane, const InstructionSet& set, Tables& tables)
      : CoreFft(length, single_lane),
        vectors_(set.vectors(single_lane.precision)),
        element_bytes_(2 * single_lane.number_bytes),
        rows_(matrix_rows(length)),
        columns_(length / rows_),
        turned_pitch_(padded_bytes(2 * rows_, single_lane)),
        first_(make_core_fft(rows_, vectors_, set, tables)),
        second_(make_core_fft(columns_, vectors_, set, tables)),
        first_places_{first_->input(false, tables), first_->output(false, tables)},
        second_places_{second_->input(false, tables), second_->output(false, tables)},
        band_(band_bytes / element_bytes_),
        slot_bytes_(std::max(first_->tile_bytes(), second_->tile_bytes())) {
    if (vectors_.precision == Precision::float32) {
      twiddles_ = make_twiddles<float>(tables);
    } else {
      twiddles_ = make_twiddles<double>(tables);
    }
    tile_bytes_ = padded_bytes(2 * length + 2, single_lane);
    spare_bytes_ = columns_ * turned_pitch_ + band_ / vectors_.lanes * slot_bytes_ +
                   std::max(first_->spare_bytes(), second_->spare_bytes());
  }

  void run(std::byte* tile, std::byte* spare, Lookahead& /*ahead*/) const override {
    const Matrix line{tile, columns_ * element_bytes_, rows_, columns_};
    const Matrix turned{spare, turned_pitch_, columns_, rows_};
    const Matrix modes{tile, rows_ * element_bytes_, columns_, rows_};
    std::byte* const slots = spare + columns_ * turned_pitch_;
    Lookahead none;
    for (Index band = 0; band < line.columns; band += band_) {
      transform_band(line, band, *first_, {slots, first_places_.input});
      for (Index column = band; column < std::min(band + band_, line.columns); column += vectors_.lanes) {
        store_turned({slots + (column - band) / vectors_.lanes * slot_bytes_, first_places_.output}, column, turned);
      }
    }
    for (Index band = 0; band < turned.columns; band += band_) {
      transform_band(turned, band, *second_, {slots, second_places_.input});
      each_part(modes, band, [&](const RowsInMemory& rows, Index slot) {
        vectors_.store_rows(rows, {slots + slot * slot_bytes_, second_places_.output}, {}, none);
      });
    }
  }

 private:
  struct Matrix {
    std::byte* start;
    Index pitch;  ///< Bytes.
    Index rows;
    Index columns;
  };

  /// One tile of them after another.
  template <class Real>
  const std::byte* make_twiddles(Tables& tables) const {
    const RootsOfUnity roots(rows_ * columns_);
    const Index lanes = vectors_.lanes;
    Real* const table = tables.add<Real>(2 * rows_ * round_up(columns_, lanes));
    Real* number = table;
    for (Index first = 0; first < columns_; first += lanes) {
      for (Index row = 0; row < rows_; ++row, number += 2 * lanes) {
        for (Index lane = 0; lane < lanes; ++lane) {
          const std::complex<Real> root(roots(first + lane < columns_ ? row * (first + lane) : 0));
          number[lane] = root.real();
          number[lanes + lane] = root.imag();
        }
      }
    }
    return reinterpret_cast<const std::byte*>(table);
  }

  /// Calls `move(rows, first slot)` for the whole tiles of the band that begins at a column, and for what is left.
  template <class Move>
  void each_part(const Matrix& matrix, Index band, Move move) const {
    const int lanes = vectors_.lanes;
    const auto width = static_cast<int>(std::min(band_, matrix.columns - band));
    const auto part = [&](int slot, int tiles, int end_lane) {
      std::byte* const start = matrix.start + (band + slot * lanes) * element_bytes_;
      move({start, matrix.pitch, 0, matrix.rows, true, tiles, slot_bytes_, 0, end_lane}, slot);
    };
    if (width >= lanes) {
      part(0, width / lanes, lanes);
    }
    if (width % lanes != 0) {
      part(width / lanes, 1, width % lanes);
    }
  }

  void transform_band(const Matrix& matrix, Index band, const CoreFft& fft, const TileLines& input) const {
    std::byte* const slots = input.start;
    Lookahead none;
    each_part(matrix, band, [&](const RowsInMemory& rows, Index slot) {
      vectors_.load_rows(rows, {slots + slot * slot_bytes_, input.places}, none);
    });
    const Index tiles = ceil_div(std::min(band_, matrix.columns - band), vectors_.lanes);
    const Index next_columns = std::min(band_, matrix.columns - band - band_);
    const PrefetchRows next{reinterpret_cast<std::uintptr_t>(matrix.start) + (band + band_) * element_bytes_,
                            next_columns * element_bytes_, matrix.rows, matrix.pitch, Prefetch::to_read};
    Lookahead ahead = look_ahead({&next, next_columns > 0 ? 1U : 0U}, tiles * fft.work());
    for (Index slot = 0; slot < tiles; ++slot) {
      fft.run(slots + slot * slot_bytes_, slots + band_ / vectors_.lanes * slot_bytes_, ahead);
    }
  }

  /// Multiplies a tile of transformed columns by their twiddles, and stores them as rows.
  void store_turned(const TileLines& tile, Index column, const Matrix& turned) const {
    Lookahead none;
    vectors_.multiply({tile, tile, twiddles_ + column * rows_ * element_bytes_, Factors::complex_numbers, rows_}, none);
    const auto lanes = static_cast<int>(std::min<Index>(vectors_.lanes, columns_ - column));
    std::byte* lines[most_lanes];
    for (int lane = 0; lane < vectors_.lanes; ++lane) {
      lines[lane] = turned.start + (column + (lane < lanes ? lane : 0)) * turned.pitch;
    }
    vectors_.store_lines({lines, lanes, 0, 2 * rows_, true, 2}, tile, {}, none);
  }

  TileKernels vectors_;
  Index element_bytes_;
  Index rows_;
  Index columns_;
  Index turned_pitch_;
  std::unique_ptr<CoreFft> first_;
  std::unique_ptr<CoreFft> second_;
  CorePlaces first_places_;
  CorePlaces second_places_;
  Index band_;        ///< Columns.
  Index slot_bytes_;  ///< For each tile of a band.
  const std::byte* twiddles_ = nullptr;
};

}  // namespace

std::unique_ptr<CoreFft> make_matrix_fft(Index length, const TileKernels& kernels, const InstructionSet& set,
                                         Tables& tables) {
  return std::make_unique<MatrixFft>(length, kernels, set, tables);
}

}  // namespace dtfft::detail::cpu
