// Usage: print_layouts TABLE SPACES
// A line of the table is a case, "DIMS KIND KEY=VALUE... :", and then its default layouts. This prints each case with
// the layouts of today: for each rank, for each of the first SPACES spaces, "start/count/stride/offset/size".
#include <array>
#include <cstdio>
#include <dtfft/dtfft.hpp>
#include <fstream>
#include <span>
#include <sstream>
#include <string>
#include <vector>

namespace {

using dtfft::Index, dtfft::Layout, dtfft::Space;

constexpr std::array all_spaces{Space::physical,          Space::spectral,         Space::x_pencil,
                                Space::y_pencil,          Space::z_pencil,         Space::physical_x_pencil,
                                Space::physical_y_pencil, Space::physical_z_pencil};

std::string text_of(const Index (&three)[3]) {
  return std::to_string(three[0]) + "," + std::to_string(three[1]) + "," + std::to_string(three[2]);
}

/// Collective over the world, of which the case's grid takes the first ranks. The text is whole on rank 0.
std::string layouts_of(const std::string& description, std::span<const Space> spaces, int rank) {
  std::istringstream words(description);
  std::string dims_text;
  std::string kind_text;
  words >> dims_text >> kind_text;
  dtfft::Options options;
  for (std::string word; words >> word;) {
    options.set(word.substr(0, word.find('=')), word.substr(word.find('=') + 1));
  }
  const dtfft::Grid grid = options.grid.value_or(dtfft::Grid{1, 1});
  const int ranks = grid.p * grid.q;
  MPI_Comm comm = MPI_COMM_NULL;
  MPI_Comm_split(MPI_COMM_WORLD, rank < ranks ? 0 : MPI_UNDEFINED, rank, &comm);
  if (comm == MPI_COMM_NULL) {
    return "";
  }

  const dtfft::Dims dims = dtfft::parse_dims(dims_text);
  const auto kind = kind_text == "c2c" ? dtfft::Kind::c2c : (kind_text == "r2c" ? dtfft::Kind::r2c : dtfft::Kind::r2r);
  const dtfft::AnyPlan plan(comm, dims, kind, dtfft::Precision::float64, options);
  std::vector<Layout> mine;
  for (const Space space : spaces) {
    if (dims.size() == 3 || (space != Space::z_pencil && space != Space::physical_z_pencil)) {
      mine.push_back(plan.layout(space));
    }
  }
  std::vector<Layout> all(mine.size() * static_cast<std::size_t>(ranks));
  const int bytes = static_cast<int>(mine.size() * sizeof(Layout));
  MPI_Gather(mine.data(), bytes, MPI_BYTE, all.data(), bytes, MPI_BYTE, 0, comm);
  MPI_Comm_free(&comm);

  std::string text;
  for (const Layout& layout : all) {
    text += " " + text_of(layout.start) + "/" + text_of(layout.count) + "/" + text_of(layout.stride) + "/" +
            std::to_string(layout.offset) + "/" + std::to_string(layout.size);
  }
  return text;
}

}  // namespace

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  std::ifstream table(argv[1]);
  const auto spaces = std::span(all_spaces).first(std::stoul(argv[2]));
  for (std::string line; std::getline(table, line);) {
    const std::string description = line.substr(0, line.find(" :"));
    const std::string layouts = layouts_of(description, spaces, rank);
    if (rank == 0) {
      std::printf("%s :%s\n", description.c_str(), layouts.c_str());
    }
  }
  MPI_Finalize();
}
