#include <dtfft/dtfft.h>
#include <gtest/gtest.h>

#include <complex>
#include <cstdio>
#include <dtfft/advise.hpp>
#include <dtfft/dtfft.hpp>
#include <numbers>
#include <thread>

#include "runtime/mpi/integer_handles.hpp"

namespace {

using Complex = std::complex<double>;
using Settings = std::vector<std::pair<const char*, const char*>>;

constexpr int64_t dims[3] = {8, 6, 5};
constexpr double points = 8 * 6 * 5;

#define EXPECT_OK(call) EXPECT_EQ(call, DTFFT_SUCCESS) << dtfft_last_error()

testing::AssertionResult refused(int code, const char* words, int expected = DTFFT_ERROR_INVALID_ARGUMENT) {
  return testing::AssertionResult(code == expected && std::string(dtfft_last_error()).find(words) != std::string::npos)
         << dtfft_error_name(code) << ": " << dtfft_last_error();
}

int rank() {
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  return rank;
}

int ranks() {
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  return ranks;
}

Complex wave(int64_t x, int64_t y, int64_t z) {
  return std::polar(1.0, 2 * std::numbers::pi * (3.0 * x / dims[0] + 1.0 * y / dims[1] + 2.0 * z / dims[2]));
}

Complex peak(int64_t x, int64_t y, int64_t z) { return x == 3 && y == 1 && z == 2 ? points : 0; }

template <class Visit>
void each(const dtfft_layout& l, Visit visit, int ghost_z = 0) {
  for (int64_t z = l.start[2] - ghost_z; z < l.start[2] + l.count[2] + ghost_z; ++z) {
    for (int64_t y = l.start[1]; y < l.start[1] + l.count[1]; ++y) {
      for (int64_t x = l.start[0]; x < l.start[0] + l.count[0]; ++x) {
        visit(dtfft_at(&l, x, y, z), x, y, z);
      }
    }
  }
}

class CApi : public testing::Test {
 protected:
  void SetUp() override { EXPECT_OK(dtfft_options_create(&options)); }

  void TearDown() override {
    EXPECT_OK(dtfft_plan_destroy(&plan));
    EXPECT_OK(dtfft_options_destroy(&options));
    EXPECT_TRUE(plan == nullptr && options == nullptr);
  }

  void create(const Settings& settings = {}) {
    for (const auto& [key, value] : settings) {
      EXPECT_OK(dtfft_options_set(options, key, value));
    }
    EXPECT_OK(dtfft_plan_create(MPI_COMM_WORLD, 3, dims, DTFFT_C2C, DTFFT_DOUBLE, options, &plan));
  }

  dtfft_layout layout(dtfft_space space) {
    dtfft_layout found{};
    EXPECT_OK(dtfft_plan_layout(plan, space, &found));
    return found;
  }

  int64_t get(dtfft_property property) {
    int64_t value = -1;
    EXPECT_OK(dtfft_plan_get(plan, property, &value));
    return value;
  }

  std::vector<Complex> field(dtfft_space space, decltype(&wave) value = nullptr) {
    std::vector<Complex> values(layout(space).size);
    each(layout(space), [&](int64_t i, auto... point) { values[i] = value ? value(point...) : 0; });
    return values;
  }

  /// The sum of the errors, so that a NaN shows.
  double error(const std::vector<Complex>& values, dtfft_space space, decltype(&wave) value, int ghost_z = 0) {
    double sum = 0;
    const auto add = [&](int64_t i, auto... point) { sum += std::abs(values[i] - value(point...)); };
    each(layout(space), add, ghost_z);
    return sum;
  }

  dtfft_options options = nullptr;
  dtfft_plan plan = nullptr;
};

TEST_F(CApi, ReadsOptionsBackAsText) {
  const char* text = nullptr;
  create({{"Backend", " P2P"}, {"ghost", "1,0:2,0"}, {"max_workspace", "1MiB"}});
  for (const auto& [key, value] :
       Settings{{"backend", "p2p"}, {"GHOST", "1:1,0:2,0:0"}, {"max_workspace", "1048576"}}) {
    EXPECT_OK(dtfft_options_get(options, key, &text));
    EXPECT_STREQ(text, value);
    EXPECT_OK(dtfft_plan_option(plan, key, &text));
    EXPECT_STREQ(text, value);
  }
  for (const auto& [key, filled_in] : Settings{{"effort", "estimate"}, {"transforms", "dft,dft,dft"}}) {
    EXPECT_OK(dtfft_options_get(options, key, &text));
    EXPECT_STREQ(text, "");
    EXPECT_OK(dtfft_plan_option(plan, key, &text));
    EXPECT_STREQ(text, filled_in);
  }
  EXPECT_TRUE(refused(dtfft_options_get(options, "colour", &text), "colour"));
  EXPECT_TRUE(refused(dtfft_options_get(nullptr, "grid", &text), "'options' is null"));
  EXPECT_TRUE(refused(dtfft_plan_option(plan, nullptr, &text), "'key' is null"));
  EXPECT_TRUE(refused(dtfft_plan_option(plan, "grid", nullptr), "'text' is null"));
}

TEST_F(CApi, TransformsAPlaneWave) {
  create({{"normalize", "backward"}});
  auto u = field(DTFFT_PHYSICAL, wave);
  auto u_hat = field(DTFFT_SPECTRAL);
  EXPECT_OK(dtfft_execute(plan, DTFFT_FORWARD, u.data(), u_hat.data()));
  EXPECT_LT(error(u_hat, DTFFT_SPECTRAL, peak), 1e-10);

  u = field(DTFFT_PHYSICAL);
  EXPECT_OK(dtfft_start_execute(plan, DTFFT_BACKWARD, u_hat.data(), u.data()));
  EXPECT_OK(dtfft_wait(plan));
  EXPECT_OK(dtfft_synchronize(plan));
  EXPECT_LT(error(u, DTFFT_PHYSICAL, wave), 1e-10);

  const char* steps = "";
  u_hat = field(DTFFT_SPECTRAL);
  EXPECT_OK(dtfft_profile(plan, DTFFT_FORWARD, u.data(), u_hat.data(), &steps));
  EXPECT_LT(error(u_hat, DTFFT_SPECTRAL, peak), 1e-10);
  EXPECT_NE(std::string(steps).find('\n'), std::string::npos);
}

TEST_F(CApi, TransposesConvolvesAndFillsHalos) {
  create({{"ghost", "0,0,1"}});
  EXPECT_OK(dtfft_prepare_transpose(plan, DTFFT_PHYSICAL, DTFFT_Z_PENCIL));
  EXPECT_OK(dtfft_prepare_convolve(plan));
  EXPECT_OK(dtfft_prepare_halo(plan, DTFFT_PHYSICAL, DTFFT_HALO_FILL));
  auto multiplier = field(DTFFT_SPECTRAL, peak);
  for (Complex& factor : multiplier) {
    factor /= points * points;
  }
  for (const bool later : {false, true}) {
    const auto run = [&](auto now, auto start, auto... arguments) {
      EXPECT_OK((later ? start : now)(plan, arguments...));
      for (int done = 0; later && done == 0;) {
        ASSERT_EQ(dtfft_test(plan, &done), DTFFT_SUCCESS);
      }
      EXPECT_OK(later ? dtfft_wait(plan) : DTFFT_SUCCESS);
    };
    auto u = field(DTFFT_PHYSICAL, wave);
    auto pencil = field(DTFFT_Z_PENCIL);
    auto filtered = field(DTFFT_PHYSICAL);
    run(dtfft_transpose, dtfft_start_transpose, DTFFT_PHYSICAL, DTFFT_Z_PENCIL, u.data(), pencil.data());
    EXPECT_EQ(error(pencil, DTFFT_Z_PENCIL, wave), 0);
    run(dtfft_convolve, dtfft_start_convolve, multiplier.data(), u.data(), filtered.data());
    EXPECT_LT(error(filtered, DTFFT_PHYSICAL, wave), 1e-10);
    run(dtfft_halo, dtfft_start_halo, DTFFT_PHYSICAL, DTFFT_HALO_FILL, u.data());
    EXPECT_LT(error(u, DTFFT_PHYSICAL, wave, 1), 1e-10);
  }
}

TEST_F(CApi, TakesTheCallersLayoutWorkspaceAndFortranCommunicator) {
  const int64_t first = dims[0] * rank() / ranks();
  const int64_t count = dims[0] * (rank() + 1) / ranks() - first;
  const dtfft_layout mine{{first, 0, 0}, {count, 6, 5}, {40, 5, 1}, 3, 40 * count + 3};
  EXPECT_OK(dtfft_options_set_layout(options, DTFFT_PHYSICAL, &mine));
  EXPECT_OK(dtfft_options_set(options, "workspace", "caller"));
  EXPECT_OK(dtfft_plan_create_f(dtfft::detail::comm_as_integer(MPI_COMM_WORLD), 3, dims, DTFFT_C2C, DTFFT_DOUBLE,
                                options, &plan));
  const dtfft_layout found = layout(DTFFT_PHYSICAL);
  EXPECT_EQ(dtfft_at(&found, first + 1, 2, 3), 3 + 40 + 10 + 3);

  void* workspace = nullptr;
  EXPECT_OK(dtfft_allocate(DTFFT_CPU, get(DTFFT_PLAN_WORKSPACE_BYTES), &workspace));
  EXPECT_OK(dtfft_plan_set_workspace(plan, workspace, get(DTFFT_PLAN_WORKSPACE_BYTES)));
  void* out = nullptr;
  EXPECT_OK(dtfft_plan_allocate(plan, DTFFT_SPECTRAL, &out));
  EXPECT_OK(dtfft_execute(plan, DTFFT_FORWARD, field(DTFFT_PHYSICAL, wave).data(), out));
  auto u_hat = field(DTFFT_SPECTRAL);
  EXPECT_OK(dtfft_copy(DTFFT_CPU, u_hat.data(), out, u_hat.size() * sizeof(Complex)));
  EXPECT_LT(error(u_hat, DTFFT_SPECTRAL, peak), 1e-10);
  EXPECT_OK(dtfft_free(DTFFT_CPU, out));
  EXPECT_OK(dtfft_free(DTFFT_CPU, workspace));
}

TEST_F(CApi, TakesFieldsInArraysOfTheirOwn) {
  create({{"batch", "3"}, {"normalize", "backward"}, {"ghost", "0,0,1"}});
  const dtfft_layout physical = layout(DTFFT_PHYSICAL);
  const dtfft_layout spectral = layout(DTFFT_SPECTRAL);
  std::array<std::vector<Complex>, 2> u{std::vector<Complex>(physical.size), std::vector<Complex>(physical.size)};
  auto v = u;
  std::array<std::vector<Complex>, 2> u_hat{std::vector<Complex>(spectral.size), std::vector<Complex>(spectral.size)};
  const auto list = [](auto& fields) { return std::array<void*, 2>{fields[0].data(), fields[1].data()}; };
  const auto expect = [](const auto& fields, const dtfft_layout& where, auto value, double factor, int ghosts = 0) {
    each(
        where,
        [&](int64_t at, int64_t x, int64_t y, int64_t z) {
          EXPECT_LT(
              std::abs(fields[0][at] - factor * value(x, y, z)) + std::abs(fields[1][at] + factor * value(x, y, z)),
              1e-11);
        },
        ghosts);
  };
  each(physical, [&](int64_t at, int64_t x, int64_t y, int64_t z) { u[1][at] = -(u[0][at] = wave(x, y, z)); });

  EXPECT_OK(dtfft_prepare_execute_many(plan, DTFFT_FORWARD, 2));
  EXPECT_OK(dtfft_execute_many(plan, DTFFT_FORWARD, 2, list(u).data(), list(u_hat).data()));
  expect(u_hat, spectral, peak, 1);
  EXPECT_OK(dtfft_start_execute_many(plan, DTFFT_BACKWARD, 2, list(u_hat).data(), list(v).data()));
  EXPECT_OK(dtfft_wait(plan));
  expect(v, physical, wave, 1);
  EXPECT_OK(
      dtfft_convolve_many(plan, std::vector<Complex>(spectral.size, 2).data(), 2, list(u).data(), list(v).data()));
  expect(v, physical, wave, 2);
  EXPECT_OK(dtfft_transpose_many(plan, DTFFT_PHYSICAL, DTFFT_SPECTRAL, 2, list(u).data(), list(u_hat).data()));
  expect(u_hat, spectral, wave, 1);
  const auto along_z = static_cast<dtfft_halo_mode>(DTFFT_HALO_FILL | int{DTFFT_Z_SIDES});
  EXPECT_OK(dtfft_halo_many(plan, DTFFT_PHYSICAL, along_z, 2, list(u).data()));
  expect(u, physical, wave, 1, 1);

  EXPECT_TRUE(
      refused(dtfft_execute_many(plan, DTFFT_FORWARD, 4, nullptr, nullptr), "4 fields, but a plan with batch=3"));
  EXPECT_TRUE(refused(dtfft_execute_many(plan, DTFFT_FORWARD, -1, nullptr, nullptr), "-1 fields"));
  EXPECT_TRUE(refused(dtfft_execute_many(plan, DTFFT_FORWARD, 2, nullptr, list(u_hat).data()), "null"));
}

TEST_F(CApi, MakesAPlanLikeOneThatIsGone) {
  const std::string pencils = std::to_string(ranks()) + "x1";
  create({{"grid", pencils.c_str()}});
  const dtfft_layout physical = layout(DTFFT_PHYSICAL);
  EXPECT_OK(dtfft_options_set(options, "grid", "auto"));
  EXPECT_OK(dtfft_options_set_like(options, plan));
  EXPECT_OK(dtfft_plan_destroy(&plan));
  EXPECT_TRUE(refused(dtfft_options_set_like(options, plan), "plan is null"));
  create();
  const dtfft_layout alike = layout(DTFFT_PHYSICAL_X_PENCIL);
  EXPECT_TRUE(std::equal(physical.count, physical.count + 3, alike.count));
}

TEST_F(CApi, DescribesAPlan) {
  int calls = 0;
  const auto count = [](const char*, int, int, void* context) { ++*static_cast<int*>(context); };
  EXPECT_OK(dtfft_options_set_progress(options, count, &calls));
  EXPECT_OK(dtfft_options_set(options, "batch", "3"));
  EXPECT_OK(dtfft_options_set(options, "spectrum", "y_pencil"));
  EXPECT_OK(dtfft_options_set(options, "effort", "measure"));
  EXPECT_OK(dtfft_plan_create(MPI_COMM_WORLD, 2, dims, DTFFT_R2C, DTFFT_SINGLE, options, &plan));
  EXPECT_TRUE(ranks() == 1 || rank() != 0 || calls > 0);
  const std::pair<dtfft_property, int64_t> properties[] = {
      {DTFFT_PLAN_NDIMS, 2},           {DTFFT_PLAN_KIND, DTFFT_R2C}, {DTFFT_PLAN_PRECISION, DTFFT_SINGLE},
      {DTFFT_PLAN_DEVICE, DTFFT_CPU},  {DTFFT_PLAN_BATCH, 3},        {DTFFT_PLAN_SPECTRUM, DTFFT_Y_PENCIL},
      {DTFFT_PLAN_REAL_MULTIPLIER, 0}, {DTFFT_PLAN_GRID_P, ranks()}, {DTFFT_PLAN_GRID_Q, 1}};
  for (const auto& [property, value] : properties) {
    EXPECT_EQ(get(property), value) << property;
  }
  dtfft::Dims extents(3);
  EXPECT_OK(dtfft_plan_extents(plan, DTFFT_SPECTRAL, extents.data()));
  EXPECT_EQ(extents, (dtfft::Dims{5, 6, 1}));
  int is_complex = -1;
  EXPECT_OK(dtfft_plan_is_complex(plan, DTFFT_PHYSICAL, &is_complex));
  EXPECT_EQ(is_complex, 0);
  const char* text = "";
  EXPECT_OK(dtfft_plan_describe(plan, &text));
  EXPECT_NE(std::string(text).find("8x6"), std::string::npos) << text;
  EXPECT_OK(dtfft_system_info(MPI_COMM_WORLD, &text));
  EXPECT_NE(std::string(text).find("alltoall"), std::string::npos) << text;
  EXPECT_STREQ(dtfft_version(), dtfft::version());
}

TEST_F(CApi, ABadArgumentOnOneRankFailsCreationOnAll) {
  struct Call {
    int ndims = 3;
    const int64_t* sizes = dims;
    int kind = DTFFT_C2C;
    int precision = DTFFT_DOUBLE;
    bool has_result = true;
  };
  for (const Call bad : {Call{.ndims = -1}, Call{.ndims = 1}, Call{.ndims = 1 << 30}, Call{.sizes = nullptr},
                         Call{.kind = 99}, Call{.precision = -1}, Call{.has_result = false}}) {
    const Call call = rank() == ranks() - 1 ? bad : Call{};
    const int code =
        dtfft_plan_create(MPI_COMM_WORLD, call.ndims, call.sizes, static_cast<dtfft_kind>(call.kind),
                          static_cast<dtfft_precision>(call.precision), nullptr, call.has_result ? &plan : nullptr);
    int highest = 0;
    MPI_Allreduce(&code, &highest, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    EXPECT_EQ(code, highest) << dtfft_last_error();
    EXPECT_NE(code, DTFFT_SUCCESS);
    EXPECT_EQ(plan, nullptr);
  }
  EXPECT_TRUE(refused(dtfft_plan_create(MPI_COMM_NULL, 3, dims, DTFFT_C2C, DTFFT_DOUBLE, nullptr, &plan), "COMM_NULL"));
}

TEST_F(CApi, OneRanksMistakeFailsOnAll) {
  create({});
  auto u = field(DTFFT_PHYSICAL);
  auto v = field(DTFFT_SPECTRAL);
  const bool odd = rank() == ranks() - 1;
  const auto direction = odd ? dtfft_direction{7} : DTFFT_FORWARD;
  EXPECT_TRUE(refused(dtfft_execute(plan, direction, u.data(), v.data()), "7 is not a dtfft_direction"));
  EXPECT_TRUE(refused(dtfft_halo(plan, DTFFT_PHYSICAL, odd ? dtfft_halo_mode{7} : DTFFT_HALO_FILL, u.data()),
                      "7 is not a dtfft_halo_mode"));
  EXPECT_TRUE(refused(dtfft_prepare_transpose(plan, DTFFT_PHYSICAL, odd ? dtfft_space{77} : DTFFT_SPECTRAL),
                      "77 is not a dtfft_space"));
  EXPECT_EQ(dtfft_start_execute(plan, direction, u.data(), v.data()) != DTFFT_SUCCESS, odd);
  EXPECT_TRUE(refused(dtfft_wait(plan), "7 is not a dtfft_direction"));
  EXPECT_EQ(odd ? dtfft_refuse(plan, DTFFT_ERROR_IO, "a layer's cause.") : dtfft_prepare_convolve(plan),
            DTFFT_ERROR_IO);
  EXPECT_OK(dtfft_execute(plan, DTFFT_FORWARD, u.data(), v.data()));
}

TEST_F(CApi, NullsAndWrongEnumsAreErrors) {
  dtfft_layout found{};
  int64_t value = 0;
  void* memory = nullptr;
  EXPECT_TRUE(refused(dtfft_execute(nullptr, DTFFT_FORWARD, &value, &value), "plan is null"));
  EXPECT_TRUE(refused(dtfft_plan_layout(nullptr, DTFFT_PHYSICAL, &found), "plan is null"));
  EXPECT_TRUE(refused(dtfft_wait(nullptr), "plan is null"));
  EXPECT_TRUE(refused(dtfft_test(nullptr, nullptr), "'done' is null"));
  EXPECT_TRUE(refused(dtfft_file_commit(nullptr), "file is null"));
  EXPECT_TRUE(refused(dtfft_options_create(nullptr), "'options'"));
  EXPECT_TRUE(refused(dtfft_options_set(nullptr, "batch", "2"), "'options'"));
  EXPECT_TRUE(refused(dtfft_options_set(options, nullptr, "2"), "'key'"));
  EXPECT_TRUE(refused(dtfft_options_set(options, "batch", nullptr), "'value'"));
  EXPECT_TRUE(refused(dtfft_options_set(options, "backend", "pigeon"), "alltoall"));
  EXPECT_TRUE(refused(dtfft_options_set_layout(options, DTFFT_PHYSICAL, nullptr), "'layout'"));
  EXPECT_TRUE(refused(dtfft_options_set_layout(options, dtfft_space{8}, &found), "8 is not a dtfft_space"));
  EXPECT_TRUE(refused(dtfft_allocate(dtfft_device{2}, 8, &memory), "dtfft_device"));
  EXPECT_TRUE(refused(dtfft_allocate(DTFFT_CPU, -8, &memory), "-8"));
  EXPECT_OK(dtfft_plan_destroy(nullptr));
  EXPECT_OK(dtfft_options_destroy(nullptr));
  EXPECT_OK(dtfft_file_close(nullptr));

  create();
  auto u = field(DTFFT_PHYSICAL);
  auto v = field(DTFFT_SPECTRAL);
  EXPECT_TRUE(refused(dtfft_plan_layout(plan, dtfft_space{-1}, &found), "dtfft_space"));
  EXPECT_TRUE(refused(dtfft_plan_layout(plan, DTFFT_PHYSICAL, nullptr), "'layout'"));
  EXPECT_TRUE(refused(dtfft_plan_get(plan, dtfft_property{99}, &value), "dtfft_property"));
  EXPECT_TRUE(refused(dtfft_execute(plan, dtfft_direction{2}, u.data(), v.data()), "dtfft_direction"));
  EXPECT_TRUE(refused(dtfft_execute(plan, DTFFT_FORWARD, nullptr, v.data()), "null"));
  EXPECT_TRUE(refused(dtfft_transpose(plan, DTFFT_PHYSICAL, dtfft_space{9}, u.data(), v.data()), "dtfft_space"));
  EXPECT_TRUE(refused(dtfft_halo(plan, DTFFT_PHYSICAL, dtfft_halo_mode{2}, u.data()), "dtfft_halo_mode"));
}

TEST_F(CApi, ErrorsHaveTheCodesOfCppAndAMessagePerThread) {
  using dtfft::ErrorCode;
#define EXPECT_CODE(cpp, c)                    \
  static_assert(static_cast<int>(cpp) == (c)); \
  EXPECT_STREQ(dtfft_error_name(c), #c)
  EXPECT_CODE(ErrorCode::invalid_argument, DTFFT_ERROR_INVALID_ARGUMENT);
  EXPECT_CODE(ErrorCode::unsupported, DTFFT_ERROR_UNSUPPORTED);
  EXPECT_CODE(ErrorCode::mismatch, DTFFT_ERROR_MISMATCH);
  EXPECT_CODE(ErrorCode::out_of_memory, DTFFT_ERROR_OUT_OF_MEMORY);
  EXPECT_CODE(ErrorCode::invalid_state, DTFFT_ERROR_INVALID_STATE);
  EXPECT_CODE(ErrorCode::mpi, DTFFT_ERROR_MPI);
  EXPECT_CODE(ErrorCode::gpu, DTFFT_ERROR_GPU);
  EXPECT_CODE(ErrorCode::io, DTFFT_ERROR_IO);
  EXPECT_CODE(ErrorCode::internal, DTFFT_ERROR_INTERNAL);
  EXPECT_CODE(ErrorCode::interrupted, DTFFT_ERROR_INTERRUPTED);
  EXPECT_STREQ(dtfft_error_name(11), dtfft_error_name(-1));

  const int code = dtfft_wait(nullptr);
  std::thread([] { EXPECT_TRUE(refused(dtfft_options_create(nullptr), "'options'")); }).join();
  EXPECT_TRUE(refused(code, "plan is null"));
}

TEST_F(CApi, AdvisesAndExplainsAsCppDoes) {
  int64_t awkward[3] = {};
  int ndims = 0;
  EXPECT_OK(dtfft_parse_dims("509x127x61", awkward, &ndims));
  dtfft_advice_options limits = dtfft_advice_defaults();
  limits.machine.ranks = 4;
  std::snprintf(limits.machine.gpu, sizeof limits.machine.gpu, "a100");
  limits.crop = 1;
  limits.fixed[2] = 1;
  dtfft_candidate found[3] = {};
  dtfft_candidate given{};
  int count = 0;
  EXPECT_OK(dtfft_advise(ndims, awkward, DTFFT_R2C, DTFFT_SINGLE, &limits, 3, found, &count, &given));
  const dtfft::Machine machine{.ranks = 4, .gpu = "a100"};
  const dtfft::Advice advice =
      dtfft::advise({509, 127, 61}, dtfft::Kind::r2c, dtfft::Precision::float32,
                    {.machine = machine, .count = 3, .crop = true, .fixed = {false, false, true}});
  ASSERT_EQ(count, std::ssize(advice.candidates));
  for (int i = 0; i < count; ++i) {
    EXPECT_EQ(dtfft::Dims(found[i].dims, found[i].dims + 3), advice.candidates[i].dims);
    EXPECT_EQ(found[i].speedup, advice.candidates[i].speedup);
  }
  EXPECT_EQ(given.predicted_seconds, advice.given.predicted_seconds);
  EXPECT_TRUE(refused(dtfft_advise(3, awkward, DTFFT_R2C, DTFFT_SINGLE, nullptr, 3, nullptr, &count, nullptr), "null"));
  EXPECT_TRUE(refused(dtfft_advise(3, awkward, dtfft_kind{7}, DTFFT_SINGLE, nullptr, 3, found, &count, nullptr), "7"));

  const char* text = "";
  EXPECT_OK(dtfft_explain(3, awkward, DTFFT_R2C, DTFFT_SINGLE, nullptr, &limits.machine, &text));
  EXPECT_EQ(text, to_string(dtfft::explain({509, 127, 61}, dtfft::Kind::r2c, dtfft::Precision::float32, {}, machine)));
  EXPECT_TRUE(refused(dtfft_explain(3, awkward, DTFFT_R2C, dtfft_precision{7}, nullptr, &limits.machine, &text), "7"));
}

TEST_F(CApi, WritesAndReadsHdf5) {
  const std::string name = "c_api_" + std::to_string(ranks()) + ".h5";
  dtfft_file file = nullptr;
  const int code = dtfft_file_create(MPI_COMM_WORLD, name.c_str(), 1, &file);
  if (!HAS_HDF5) {
    EXPECT_TRUE(refused(code, "HDF5", DTFFT_ERROR_UNSUPPORTED));
    return;
  }
  create();
  const int64_t steps[2] = {7, 9};
  const double time = 0.25;
  EXPECT_OK(dtfft_file_write(file, "u", plan, DTFFT_PHYSICAL, field(DTFFT_PHYSICAL, wave).data()));
  EXPECT_OK(dtfft_file_set_integers(file, "u", "steps", 2, steps));
  EXPECT_OK(dtfft_file_set_reals(file, nullptr, "time", 1, &time));
  EXPECT_OK(dtfft_file_set_text(file, nullptr, "case", "wave"));
  EXPECT_OK(dtfft_file_commit(file));
  EXPECT_OK(dtfft_file_close(&file));
  EXPECT_NE(dtfft_file_create(MPI_COMM_WORLD, name.c_str(), 0, &file), DTFFT_SUCCESS);
  EXPECT_NE(dtfft_file_open(MPI_COMM_WORLD, rank() == ranks() - 1 ? nullptr : name.c_str(), &file), DTFFT_SUCCESS);

  EXPECT_OK(dtfft_file_open(MPI_COMM_WORLD, name.c_str(), &file));
  dtfft::Dims sizes(3);
  int ndims = 0;
  EXPECT_TRUE(refused(dtfft_file_dims(file, "u", 2, sizes.data(), &ndims), "room for 2"));
  EXPECT_OK(dtfft_file_dims(file, "u", 3, sizes.data(), &ndims));
  EXPECT_EQ(sizes, dtfft::Dims(dims, dims + ndims));
  auto pencil = field(DTFFT_Y_PENCIL);
  int64_t non_finite = -1;
  EXPECT_OK(dtfft_file_read(file, "u", plan, DTFFT_Y_PENCIL, pencil.data(), &non_finite));
  EXPECT_EQ(error(pencil, DTFFT_Y_PENCIL, wave) + non_finite, 0);

  int64_t integers[2] = {};
  double real = 0;
  const char* text = "";
  EXPECT_OK(dtfft_file_get_integers(file, "u", "steps", 2, integers));
  EXPECT_OK(dtfft_file_get_reals(file, nullptr, "time", 1, &real));
  EXPECT_OK(dtfft_file_get_text(file, nullptr, "case", &text));
  EXPECT_TRUE(integers[0] == 7 && integers[1] == 9 && real == time && std::string(text) == "wave");
  EXPECT_TRUE(refused(dtfft_file_get_integers(file, "u", "steps", 1, integers), "holds 2", DTFFT_ERROR_IO));
  EXPECT_TRUE(refused(dtfft_file_get_reals(file, nullptr, "dt", 1, &real), "missing", DTFFT_ERROR_IO));
  EXPECT_TRUE(refused(dtfft_file_commit(file), "reading", DTFFT_ERROR_INVALID_STATE));
  EXPECT_OK(dtfft_file_close(&file));
  MPI_Barrier(MPI_COMM_WORLD);
  std::remove(name.c_str());
}

/// Without HDF5 these are skipped. The last rank is the one that errs.
class CApiFiles : public CApi {
 protected:
  void SetUp() override {
    CApi::SetUp();
    if (!HAS_HDF5) {
      GTEST_SKIP() << "This build has no HDF5.";
    }
    create();
    EXPECT_OK(store("a", DTFFT_EXISTING_REPLACE));
  }

  void TearDown() override {
    EXPECT_OK(dtfft_file_close(&file));
    MPI_Barrier(MPI_COMM_WORLD);
    std::remove(name.c_str());
    MPI_Barrier(MPI_COMM_WORLD);
    CApi::TearDown();
  }

  void begin(dtfft_existing existing) {
    EXPECT_OK(dtfft_file_close(&file));
    EXPECT_OK(dtfft_file_begin(MPI_COMM_WORLD, name.c_str(), existing, &file));
  }

  void open() {
    EXPECT_OK(dtfft_file_close(&file));
    EXPECT_OK(dtfft_file_open(MPI_COMM_WORLD, name.c_str(), &file));
  }

  int store(const char* path, dtfft_existing existing) {
    begin(existing);
    EXPECT_OK(dtfft_file_write(file, path, plan, DTFFT_PHYSICAL, field(DTFFT_PHYSICAL, wave).data()));
    return dtfft_file_commit(file);
  }

  const std::string name = "c_api_files_" + std::to_string(ranks()) + ".h5";
  const bool is_last = rank() == ranks() - 1;
  dtfft_file file = nullptr;
};

TEST_F(CApiFiles, LoseADatasetOnlyIfToldTo) {
  EXPECT_TRUE(refused(store("b", DTFFT_EXISTING_KEEP_DATASETS), "/a", DTFFT_ERROR_IO));
  EXPECT_OK(store("b", DTFFT_EXISTING_APPEND));
  EXPECT_TRUE(refused(store("c", DTFFT_EXISTING_KEEP_DATASETS), "/a and /b", DTFFT_ERROR_IO));
  EXPECT_OK(dtfft_file_close(&file));
  const auto existing = static_cast<dtfft_existing>(is_last ? 7 : DTFFT_EXISTING_APPEND);
  EXPECT_TRUE(refused(dtfft_file_begin(MPI_COMM_WORLD, name.c_str(), existing, &file), "keep_datasets"));
  EXPECT_OK(dtfft_file_create(MPI_COMM_WORLD, name.c_str(), -1, &file));
  EXPECT_OK(dtfft_file_commit(file));
}

TEST_F(CApiFiles, WhatOneRankRefusesFailsOnAll) {
  auto values = field(DTFFT_PHYSICAL);
  begin(DTFFT_EXISTING_REPLACE);
  EXPECT_TRUE(refused(dtfft_file_write(file, "b", is_last ? nullptr : plan, DTFFT_PHYSICAL, values.data()), "plan"));
  EXPECT_TRUE(refused(dtfft_file_commit(file), "plan", DTFFT_ERROR_INVALID_STATE));
  begin(DTFFT_EXISTING_REPLACE);
  EXPECT_TRUE(refused(dtfft_file_set_reals(file, nullptr, "time", 1, nullptr), "'time'"));

  open();
  const auto space = static_cast<dtfft_space>(is_last ? 99 : DTFFT_PHYSICAL);
  EXPECT_TRUE(refused(dtfft_file_read(file, "a", plan, space, values.data(), nullptr), "99"));
  dtfft::Dims sizes(3);
  int ndims = 0;
  EXPECT_TRUE(refused(dtfft_file_dims(file, "a", is_last ? 2 : 3, sizes.data(), &ndims), "room for 2"));
  const int code = is_last ? dtfft_file_commit(file) : dtfft_file_dims(file, "a", 3, sizes.data(), &ndims);
  EXPECT_TRUE(refused(code, "reading", DTFFT_ERROR_INVALID_STATE));
  EXPECT_OK(dtfft_file_read(file, "a", plan, DTFFT_PHYSICAL, values.data(), nullptr));
  EXPECT_EQ(error(values, DTFFT_PHYSICAL, wave), 0);
}

TEST_F(CApiFiles, IntegersComeBackExactlyOrNotAtAll) {
  const uint64_t seed = (uint64_t{1} << 63) + 12345;
  begin(DTFFT_EXISTING_APPEND);
  EXPECT_OK(dtfft_file_set_unsigned(file, nullptr, "seed", 1, rank() == 0 ? &seed : nullptr));
  EXPECT_OK(dtfft_file_commit(file));
  open();
  uint64_t exact = 0;
  int64_t integer = 0;
  double real = 0;
  EXPECT_OK(dtfft_file_get_unsigned(file, nullptr, "seed", 1, &exact));
  EXPECT_EQ(exact, seed);
  EXPECT_TRUE(refused(dtfft_file_get_integers(file, nullptr, "seed", 1, &integer), "'seed'", DTFFT_ERROR_IO));
  EXPECT_TRUE(refused(dtfft_file_get_reals(file, nullptr, "seed", 1, &real), "'seed'", DTFFT_ERROR_IO));
}

TEST_F(CApi, ReadsANetcdfVariable) {
  if (!HAS_HDF5) {
    GTEST_SKIP() << "This build has no HDF5.";
  }
  const std::string name = "c_api_variable_" + std::to_string(ranks()) + ".h5";
  EXPECT_OK(dtfft_plan_create(MPI_COMM_WORLD, 3, dims, DTFFT_R2R, DTFFT_DOUBLE, nullptr, &plan));
  dtfft_layout layout;
  EXPECT_OK(dtfft_plan_layout(plan, DTFFT_PHYSICAL, &layout));
  std::vector<double> values(layout.size, 4);
  values[0] = 9;
  const double scale = 0.5;
  const double mark = 9;
  dtfft_file file = nullptr;
  EXPECT_OK(dtfft_file_create(MPI_COMM_WORLD, name.c_str(), 1, &file));
  EXPECT_OK(dtfft_file_write(file, "u", plan, DTFFT_PHYSICAL, values.data()));
  EXPECT_OK(dtfft_file_set_reals(file, "u", "scale_factor", 1, &scale));
  EXPECT_OK(dtfft_file_set_reals(file, "u", "_FillValue", 1, &mark));
  EXPECT_OK(dtfft_file_commit(file));
  EXPECT_OK(dtfft_file_close(&file));

  EXPECT_OK(dtfft_file_open(MPI_COMM_WORLD, name.c_str(), &file));
  dtfft::Dims sizes(3);
  int ndims = 0;
  const char* text = "";
  EXPECT_OK(dtfft_file_variable(file, "u", 3, sizes.data(), &ndims, &text));
  EXPECT_EQ(sizes, dtfft::Dims(dims, dims + ndims));
  EXPECT_STREQ(text, "_FillValue 9\nscale_factor 0.5\n");
  int64_t missing = 0;
  EXPECT_OK(dtfft_file_read_variable(file, "u", plan, DTFFT_PHYSICAL, values.data(), -1, &missing, nullptr));
  EXPECT_TRUE(missing == ranks() && values.front() == -1 && values.back() == 2);
  EXPECT_OK(dtfft_file_sources(file, &text));
  EXPECT_TRUE(std::string(text).ends_with("/" + name + "\n")) << text;
  EXPECT_OK(dtfft_file_close(&file));
  MPI_Barrier(MPI_COMM_WORLD);
  std::remove(name.c_str());
}

TEST_F(CApi, HelpersAgreeWithCpp) {
  for (const int64_t n : {1, 8, 9}) {
    for (int64_t i = 0; i < n; ++i) {
      EXPECT_EQ(dtfft_wavenumber(i, n), dtfft::wavenumber(i, n));
      EXPECT_EQ(dtfft_half_spectrum_weight(i, n), dtfft::half_spectrum_weight(i, n));
    }
  }
}

}  // namespace
