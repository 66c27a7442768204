// Runs `dtfft fft` as a user would. The command lies beside this program.
#include <fmt/format.h>
#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmath>
#include <csignal>
#include <cstdlib>
#include <dtfft/plan.hpp>
#include <filesystem>
#include <functional>
#include <numbers>
#include <numeric>

#include "io/plain_hdf5.hpp"
#include "runtime/hooks.hpp"
#include "support/random.hpp"

namespace dtfft::test {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

/// numpy.fft.rfftn or fftn over the last three axes, by the definition.
Contents direct_spectrum(const Contents& field) {
  Shape n = field.shape;
  n.insert(n.begin(), n.size() == 2 ? 1 : 0, 1);
  const Index nx = n.rbegin()[0];
  const Index ny = n.rbegin()[1];
  const Index nz = n.rbegin()[2];
  const Index points = nx * ny * nz;
  Contents spectrum{field.shape, true, 0, {}};
  spectrum.shape.back() = field.complex ? nx : nx / 2 + 1;
  for (Index k = 0; k < std::ssize(field.values); ++k) {
    if (k % nx >= spectrum.shape.back()) {
      continue;
    }
    Complex& sum = spectrum.values.emplace_back();
    for (Index j = 0; j < points; ++j) {
      const auto turns = [&](Index step, Index length) {
        return static_cast<double>((j / step) * (k / step) % length) / static_cast<double>(length);
      };
      const double angle = -2 * std::numbers::pi * (turns(1, nx) + turns(nx, ny) + turns(nx * ny, nz));
      sum += field.values[k - k % points + j] * std::polar(1.0, angle);
    }
  }
  return spectrum;
}

void expect_close(const Contents& found, const Contents& expected, double tolerance = 1e-14) {
  ASSERT_EQ(found.shape, expected.shape);
  EXPECT_EQ(found.complex, expected.complex);
  double difference = 0;
  double size = 0;
  for (std::size_t i = 0; i < found.values.size(); ++i) {
    difference += std::norm(found.values[i] - expected.values[i]);
    size += std::norm(expected.values[i]);
  }
  EXPECT_LT(std::sqrt(difference / size), tolerance);
}

/// Each test works in a folder of its own.
class Fft : public testing::Test {
 protected:
  void SetUp() override {
    ASSERT_NE(mkdtemp(top.data()), nullptr);
    fs::create_directory(top + "/work");
    fs::current_path(top + "/work");
    // A lone process would otherwise start a daemon, and probe every network that Open MPI knows.
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 1);
    setenv("OMPI_MCA_pml", "ob1", 1);
    setenv("OMPI_MCA_btl", "self", 1);
  }

  void TearDown() override {
    fs::current_path(start);
    fs::remove_all(top);
  }

  /// With no ranks, there is no launcher. Returns the exit status.
  int run(const std::string& arguments, int ranks = 0, const std::string& before = "") {
    const std::string launcher = ranks == 0 ? "" : fmt::format("'{}' {}", DTFFT_MPIRUN, ranks);
    const std::string command = fs::read_symlink("/proc/self/exe").replace_filename("dtfft");
    const int status =
        std::system(fmt::format("{} {} '{}' fft {} >../out 2>../err", before, launcher, command, arguments).c_str());
    out = bytes_of("../out");
    err = bytes_of("../err");
    return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
  }

  void succeed(const std::string& arguments, int ranks = 0) {
    ASSERT_EQ(run(arguments, ranks), 0) << err;
    EXPECT_EQ(err, "");
  }

  /// One message that holds all the words, and no new file.
  void expect_refused(const std::string& arguments, const Words& words, int ranks = 0, const std::string& before = "") {
    SCOPED_TRACE(arguments);
    const Words files = names_in(".");
    EXPECT_EQ(run(arguments, ranks, before), 1);
    EXPECT_EQ(err.find("dtfft: "), 0) << err;
    EXPECT_EQ(err.rfind("dtfft: "), 0) << err;
    EXPECT_EQ(err.find("HDF5-DIAG"), std::string::npos) << err;
    for (const std::string& word : words) {
      EXPECT_NE(err.find(word), std::string::npos) << word << " is not in: " << err;
    }
    EXPECT_EQ(names_in("."), files);
  }

  /// Saves random whole numbers as /u, and returns them.
  static Contents save(const std::string& file, const Shape& shape, hid_t type, hid_t memory = H5T_NATIVE_DOUBLE) {
    Random random(1);
    std::vector<double> values(1000);
    std::generate(values.begin(), values.end(), [&] { return random.between(-99, 99); });
    add_dataset(create_file(file), "u", shape, type, values.data(), memory);
    return contents_of(file, "u");
  }

  fs::path start = fs::current_path();
  std::string top = testing::TempDir() + "dtfft-test-XXXXXX";
  std::string out;
  std::string err;
};

/// The sample files are in data/.
class FftOfSamples : public Fft {
 protected:
  void SetUp() override {
    const char* folder = std::getenv("DTFFT_DATA_DIR");
    const fs::path data = fs::absolute(folder == nullptr || *folder == '\0' ? "." : folder);
    Fft::SetUp();
    if (!fs::exists(data / "mri.h5")) {
      const char* ci = std::getenv("CI");
      ASSERT_FALSE(ci != nullptr && std::string(ci) == "true" && std::getenv("DTFFT_TEST_WITHOUT_DATA") == nullptr)
          << "CI needs the sample files in DTFFT_DATA_DIR.";
      GTEST_SKIP() << "There are no sample files in DTFFT_DATA_DIR.";
    }
    fs::create_directory_symlink(data, "data");
  }
};

TEST_F(FftOfSamples, TheMriVolumeMatchesNumPyAndComesBack) {
  succeed("data/mri.h5 spectrum.h5", 4);
  const Contents spectrum = contents_of("spectrum.h5", "spectrum");
  ASSERT_EQ(spectrum.shape, (Shape{24, 96, 65}));
  const auto at = [&](Index z, Index y, Index x) { return spectrum.values[(z * 96 + y) * 65 + x]; };
  EXPECT_LT(std::abs(at(0, 0, 0) - Complex(50994397)), 1e-7);
  EXPECT_LT(std::abs(at(1, 2, 3) - Complex(665764.0882538126, 376619.73946949985)), 1e-7);
  EXPECT_LT(std::abs(at(23, 50, 64) - Complex(161.43405962621182, -1769.5469408863573)), 1e-7);
  succeed("--inverse spectrum.h5 back.h5", 3);
  expect_close(contents_of("back.h5", "field"), contents_of("data/mri.h5", "volume"));
}

TEST_F(FftOfSamples, EveryWayToSaveTheCropGivesItsSpectrum) {
  Contents crop = contents_of("data/files/plain.h5", "u");
  for (const std::string name :
       {"plain.h5", "big_endian.h5", "int32.h5", "chunked_gzip.h5", "nested.h5", "netcdf4.nc"}) {
    SCOPED_TRACE(name);
    succeed("--force data/files/" + name + " out.h5");
    crop.shape.insert(crop.shape.begin(), name == "netcdf4.nc" ? 1 : 0, 1);
    expect_close(contents_of("out.h5", "spectrum"), direct_spectrum(crop));
  }
  for (const std::string name : {"complex_h5py.h5", "complex_matlab.mat"}) {
    succeed("--force data/files/" + name + " out.h5");
    expect_close(contents_of("out.h5", "spectrum"), direct_spectrum(contents_of("data/files/complex_h5py.h5", "u")));
  }
}

TEST_F(FftOfSamples, BadFilesAreExplained) {
  expect_refused("data/files/three_fields.h5 out.h5", {"/u", "/v", "/w", "--dataset"});
  expect_refused("data/files/netcdf_classic.nc out.h5", {"classic netCDF", "not HDF5", "nccopy"});
  expect_refused("data/files/cut_short.h5 out.h5", {"truncated"}, 2);
  succeed("data/files/three_fields.h5 out.h5 --dataset v");
  expect_close(contents_of("out.h5", "spectrum"), direct_spectrum(contents_of("data/files/three_fields.h5", "v")));
}

TEST_F(Fft, LeadingAxesAreABatchAndSinglePrecisionStaysSingle) {
  const Contents field = save("mes données.h5", {2, 3, 2, 4, 9}, H5T_IEEE_F32BE);
  succeed("'mes données.h5' 'spectre é.h5' --json --set ghost=1,1,1", 3);
  EXPECT_TRUE(out.starts_with("{") && out.find("\"single\"") != std::string::npos) << out;
  expect_close(contents_of("spectre é.h5", "spectrum"), direct_spectrum(field), 1e-6);
  succeed("--inverse 'spectre é.h5' back.h5");
  expect_close(contents_of("back.h5", "field"), field, 1e-6);
  EXPECT_EQ(contents_of("back.h5", "field").element_bytes, 4);
}

TEST_F(Fft, TwoComplexAxesInTheChosenPrecision) {
  const Contents field = save("in.h5", {5, 6}, detail::complex_type(H5T_NATIVE_FLOAT, "r", "i"),
                              detail::complex_type(H5T_NATIVE_DOUBLE, "r", "i"));
  succeed("in.h5 out.h5 --precision double");
  expect_close(contents_of("out.h5", "spectrum"), direct_spectrum(field));
  succeed("--inverse out.h5 back.h5");
  expect_close(contents_of("back.h5", "field"), field);
}

TEST_F(Fft, TheInverseRemembersWhatWasSet) {
  const Contents field = save("in.h5", {3, 4, 8}, H5T_STD_I8LE);
  succeed("in.h5 out.h5 --set normalize=ortho --set transforms=dft,dft,dct2");
  succeed("--inverse out.h5 back.h5 --set in_place=true");
  expect_close(contents_of("back.h5", "field"), field);
}

TEST_F(Fft, TheTwoThirdsRuleIsItsNumbersOfModes) {
  save("in.h5", {4, 6, 10}, H5T_STD_I8LE);
  succeed("in.h5 rule.h5 --set modes=2/3");
  succeed("in.h5 numbers.h5 --set modes=7x3x3");
  expect_close(contents_of("rule.h5", "spectrum"), contents_of("numbers.h5", "spectrum"));
  succeed("--inverse rule.h5 from_rule.h5 --set modes=2/3");
  succeed("--inverse numbers.h5 from_numbers.h5");
  expect_close(contents_of("from_rule.h5", "field"), contents_of("from_numbers.h5", "field"));
}

TEST_F(Fft, TheInverseKnowsOfASplitNyquistSlot) {
  save("in.h5", {6, 6, 10}, H5T_STD_I8LE);
  succeed("in.h5 coarse.h5 --set modes=6x4x4 --set nyquist=split");
  succeed("--inverse coarse.h5 smooth.h5");
  succeed("smooth.h5 again.h5 --set modes=6x4x4 --set nyquist=split");
  expect_close(contents_of("again.h5", "spectrum"), contents_of("coarse.h5", "spectrum"));
}

/// Applies a matrix, whose entry is `weight(k, j, n)`, along one axis, counted from the last.
Contents along_axis(Contents field, std::size_t axis, const std::function<Complex(double, double, double)>& weight) {
  const Index length = field.shape.rbegin()[axis];
  const Index step = std::accumulate(field.shape.rbegin(), field.shape.rbegin() + axis, Index{1}, std::multiplies<>());
  const std::vector<Complex> values = field.values;
  for (Index i = 0; i < std::ssize(values); ++i) {
    const Index k = i / step % length;
    field.values[i] = 0;
    for (Index j = 0; j < length; ++j) {
      field.values[i] += values[i + (j - k) * step] * weight(k, j, length);
    }
  }
  return field;
}

TEST_F(Fft, TheKindFollowsFromTheTransformsAndTheInverseUndoesEach) {
  const auto dct2 = [](double k, double j, double n) {
    return Complex(2 * std::cos(std::numbers::pi * k * (j + 0.5) / n));
  };
  const auto dft = [](double k, double j, double n) { return std::polar(1.0, -2 * std::numbers::pi * k * j / n); };
  const Contents field = save("in.h5", {2, 3, 4, 6}, H5T_STD_I8LE);
  Contents as_complex = field;
  as_complex.complex = true;
  const Contents cosines = along_axis(along_axis(field, 0, dct2), 1, dct2);
  for (const auto& [flags, expected] :
       std::vector<std::pair<std::string, Contents>>{{"--set transforms=dct2,dct2,none", cosines},
                                                     {"--set transforms=none,none,dft", along_axis(as_complex, 2, dft)},
                                                     {"--kind r2r", along_axis(cosines, 2, dct2)},
                                                     {"--kind c2c", direct_spectrum(as_complex)}}) {
    SCOPED_TRACE(flags);
    succeed("in.h5 out.h5 --force " + flags);
    expect_close(contents_of("out.h5", "spectrum"), expected);
    succeed("--inverse out.h5 back.h5 --force --set ghost=1,0,1", flags == "--kind c2c" ? 3 : 0);
    expect_close(contents_of("back.h5", "field"), field);
  }
  expect_refused("out.h5 again.h5 --kind r2c", {"--kind r2c", "is complex"});
}

TEST_F(Fft, TheInverseRefusesFlagsThatContradictTheFile) {
  const Contents field = save("in.h5", {3, 4, 8}, H5T_STD_I8LE);
  succeed("in.h5 out.h5 --set normalize=ortho --set normalize=none");
  expect_refused("--inverse out.h5 back.h5 --set normalize=ortho",
                 {"normalize=ortho", "normalize=backward", "the file"});
  expect_refused("--inverse out.h5 back.h5 --set transforms=dft,dft,none", {"transforms=dft,dft,dft"});
  expect_refused("--inverse out.h5 back.h5 --kind c2c", {"r2c"});
  succeed("--inverse out.h5 back.h5 --set normalize=backward --set transforms=dft,dft,dft --kind r2c");
  expect_close(contents_of("back.h5", "field"), field);
}

TEST_F(Fft, APackedVariableIsUnpackedUnlessRaw) {
  {
    const Handle file = create_file("in.h5");
    add_dataset(file, "t", {2, 2}, H5T_STD_I16LE, std::vector<double>(4, 700).data());
    add_attribute(file, "t", "scale_factor", H5T_IEEE_F32LE, {0.01L});
    add_attribute(file, "t", "add_offset", H5T_IEEE_F32LE, {273});
  }
  succeed("in.h5 out.h5");
  EXPECT_EQ(contents_of("out.h5", "spectrum").values[0], Complex(1120));
  EXPECT_NE(out.find("scale_factor 0.01; add_offset 273"), std::string::npos) << out;
  succeed("in.h5 raw.h5 --raw");
  EXPECT_EQ(contents_of("raw.h5", "spectrum").values[0], Complex(2800));
}

TEST_F(Fft, PairsAlongRiAreOneComplexField) {
  const Contents pairs = save("in.h5", {3, 4, 2}, H5T_IEEE_F64LE);
  Contents field{{3, 4}, true, 0, {}};
  for (std::size_t i = 0; i < pairs.values.size(); i += 2) {
    field.values.emplace_back(pairs.values[i].real(), pairs.values[i + 1].real());
  }
  {
    const Handle file(H5Fopen("in.h5", H5F_ACC_RDWR, H5P_DEFAULT));
    add_dataset(file, "ri", {2}, H5T_NATIVE_FLOAT);
    name_dimensions(file, "u", {"", "", "ri"});
  }
  succeed("in.h5 out.h5");
  expect_close(contents_of("out.h5", "spectrum"), direct_spectrum(field));
  succeed("in.h5 raw.h5 --raw");
  expect_close(contents_of("raw.h5", "spectrum"), direct_spectrum(pairs));
}

TEST_F(Fft, TwoRunsWriteTheSameBytes) {
  save("in.h5", {3, 4, 8}, H5T_STD_I8LE);
  succeed("in.h5 first.h5 --set normalize=forward");
  sleep(1);  // HDF5 counts time in seconds.
  succeed("in.h5 second.h5 --set normalize=forward");
  EXPECT_TRUE(bytes_of("first.h5") == bytes_of("second.h5"));
}

TEST_F(Fft, MissingCellsAreAnErrorUnlessFilled) {
  {
    const Handle file = create_file("in.h5");
    add_dataset(file, "u", {2, 2}, H5T_STD_I16LE, std::vector<double>{1, 1, -32767, 1}.data());
    add_attribute(file, "u", "_FillValue", H5T_STD_I16LE, {-32767});
    add_dataset(file, "v", {2, 2}, H5T_IEEE_F32LE, std::vector<double>{1, NAN, 1, 1}.data());
    add_attribute(file, "v", "_FillValue", H5T_IEEE_F32LE, {NAN});
  }
  expect_refused("in.h5 out.h5 --dataset u --allow-nan", {"1 missing cell", "(1, 0)", "--fill", "--raw"}, 2);
  expect_refused("in.h5 out.h5 --dataset u --fill 0 --raw", {"--fill", "--raw"});
  expect_refused("in.h5 out.h5 --dataset v", {"1 missing cell", "(0, 1)"});
  succeed("in.h5 out.h5 --dataset u --fill -0.5");
  EXPECT_EQ(contents_of("out.h5", "spectrum").values[0], Complex(2.5));
  EXPECT_EQ(run("in.h5 nan.h5 --dataset v --allow-nan"), 0) << err;
}

TEST_F(Fft, AnOverflowIsReported) {
  add_dataset(create_file("in.h5"), "u", {2, 2}, H5T_IEEE_F32LE, std::vector<double>(4, 0x1p126).data());
  expect_refused("in.h5 out.h5", {"overflows single precision", "(0, 0)", "--precision double"});
  succeed("in.h5 out.h5 --precision double");
  EXPECT_EQ(contents_of("out.h5", "spectrum").values[0], Complex(0x1p128));
}

TEST_F(Fft, ABrokenLinkIsNotPassedOver) {
  {
    const Handle file = create_file("in.h5");
    add_dataset(file, "matrix", {1, 3, 3}, H5T_NATIVE_DOUBLE);
    H5Lcreate_external("gone.h5", "/u", file, "volume", H5P_DEFAULT, H5P_DEFAULT);
  }
  expect_refused("in.h5 out.h5", {"/volume", "broken link", "gone.h5", "--dataset"});
  succeed("in.h5 out.h5 --dataset matrix");
}

TEST_F(Fft, NoSourceOfTheInputIsReplacedAndNoReadOnlyFile) {
  save("raw.h5", {3, 4}, H5T_STD_I8LE);
  H5Lcreate_external("raw.h5", "/u", create_file("master.h5"), "u", H5P_DEFAULT, H5P_DEFAULT);
  fs::create_symlink("raw.h5", "soft.h5");
  fs::create_hard_link("raw.h5", "hard.h5");
  const std::string before = bytes_of("raw.h5");
  for (const std::string name : {"../work/./raw.h5", "soft.h5", "hard.h5"}) {
    expect_refused("master.h5 --force " + name, {"takes data from", name}, name == "soft.h5" ? 2 : 0);
  }
  fs::copy_file("raw.h5", "kept.h5");
  fs::permissions("kept.h5", fs::perms::owner_read);
  expect_refused("master.h5 kept.h5 --force", {"kept.h5", "read-only"});
  EXPECT_EQ(bytes_of("raw.h5"), before);
  EXPECT_EQ(bytes_of("kept.h5"), before);
}

TEST_F(Fft, NoFileIsReplacedUnasked) {
  save("in.h5", {3, 4}, H5T_STD_I8LE);
  fs::copy_file("in.h5", "out.h5");
  fs::create_symlink("in.h5", "alias.h5");
  const std::string before = bytes_of("in.h5");
  expect_refused("in.h5 out.h5", {"out.h5", "--force"});
  expect_refused("in.h5 alias.h5 --force", {"both the input and the output"});
  fs::create_symlink("gone/../in.h5", "detour.h5");
  for (const std::string name : {"./gone/../in.h5", "detour.h5", "in.h5/../in.h5"}) {
    expect_refused("in.h5 --force " + name, {"no folder"});
  }
  expect_refused("in.h5 out.h5 --force --set grid=3x2", {"3x2"});
  EXPECT_EQ(bytes_of("in.h5"), before);
  EXPECT_EQ(bytes_of("out.h5"), before);
}

TEST_F(Fft, BadInputIsNamed) {
  {
    const Handle file = create_file("in.h5");
    add_dataset(file, "u", {3, 4}, H5T_NATIVE_DOUBLE);
    add_dataset(file, "line", {3}, H5T_NATIVE_DOUBLE);
    add_dataset(file, "hollow", {0, 4}, H5T_NATIVE_DOUBLE);
    add_dataset(file, "names", {3, 4, 5}, H5T_C_S1);
  }
  expect_refused("gone.h5 out.h5", {"gone.h5", "no such file"});
  expect_refused("in.h5 out.h5", {"/names", "string"});
  expect_refused("in.h5 out.h5 --dataset w", {"/w", "/u"});
  expect_refused("in.h5 out.h5 --dataset line", {"two or more axes"});
  expect_refused("in.h5 out.h5 --dataset hollow", {"(0, 4)"});
  expect_refused("in.h5 out.h5 --dataset u --inverse", {"original_shape"});
  expect_refused("in.h5 out.h5 --dataset u --set batch=2", {"batch"});
  expect_refused("in.h5 out.h5 --dataset u --device cuda", {"GPU"}, 0, "CUDA_VISIBLE_DEVICES=");
  expect_refused("in.h5 gone/out.h5 --dataset u", {"no folder"}, 2);
}

TEST_F(Fft, NanIsReportedWithItsCountAndPlace) {
  std::vector<double> values(60);
  values[27] = NAN;
  values[58] = INFINITY;
  add_dataset(create_file("in.h5"), "u", {3, 4, 5}, H5T_NATIVE_FLOAT, values.data());
  expect_refused("in.h5 out.h5", {"2 NaN or infinite", "(1, 1, 2)"}, 2);
  EXPECT_EQ(run("in.h5 out.h5 --allow-nan"), 0);
  EXPECT_NE(err.find("2 NaN or infinite"), std::string::npos) << err;
  EXPECT_TRUE(fs::exists("out.h5"));
}

TEST_F(Fft, ATinyFileThatDeclaresAHugeDatasetIsRefused) {
  {
    const Handle file = create_file("in.h5");
    add_dataset(file, "huge", {100000, 100000, 100000}, H5T_STD_I8LE, nullptr, H5T_NATIVE_DOUBLE, chunked({1, 1, 1}));
    add_dataset(file, "large", {512, 512, 1024}, H5T_STD_I8LE);
  }
  expect_refused("in.h5 out.h5 --dataset huge --device cpu", {"16000000000000000 bytes"});
#if !DTFFT_SANITIZED  // It needs terabytes of address space.
  expect_refused("in.h5 out.h5 --dataset large --device cpu", {"bytes", "memory"}, 0, "ulimit -v 2000000;");
#endif
}

[[noreturn]] void die_while_writing(const std::string& file) {
  MPI_Init(nullptr, nullptr);
  const Plan<double> plan(MPI_COMM_WORLD, {8, 8, 8});
  hdf5::Writer writer(MPI_COMM_WORLD, file);
  writer.write("u", plan, Space::physical, plan.allocate_physical());
  detail::test_hooks().fails = [](std::string_view) { return std::raise(SIGKILL) != 0; };
  writer.commit();
  std::abort();
}

TEST_F(Fft, AKilledWriterLeavesTheOldFileAndTheNextOneTidiesUp) {
  save("in.h5", {3, 4}, H5T_STD_I8LE);
  fs::copy_file("in.h5", "out.h5");
  setenv("TMPDIR", top.c_str(), 1);  // For what MPI leaves.
  EXPECT_EXIT(die_while_writing("out.h5"), testing::KilledBySignal(SIGKILL), "");
  unsetenv("TMPDIR");
  EXPECT_EQ(bytes_of("out.h5"), bytes_of("in.h5"));
  EXPECT_EQ(names_in(".").size(), 3);
  succeed("in.h5 out.h5 --force");
  EXPECT_EQ(names_in("."), (Words{"in.h5", "out.h5"}));
}

}  // namespace
}  // namespace dtfft::test
