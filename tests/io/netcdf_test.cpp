// netCDF's conventions. The expected values are those that netCDF4-python gives for such variables.
#include <cmath>

#include "io/files_fixture.hpp"

namespace dtfft::test {
namespace {

using Numbers = std::vector<long double>;

constexpr double gap = -1234;

/// Variables of shape (2, 2), whose missing cells are read as `gap`.
class Netcdf : public Files {
 protected:
  struct Attribute {
    const char* name;
    hid_t type;
    Numbers values;
  };

  void save(
      hid_t type, const Numbers& stored, const std::vector<Attribute>& attributes,
      const std::function<void(hid_t file)>& more = [](hid_t) {}) const {
    make("a.h5", [&](hid_t file) {
      add_dataset(file, "u", {2, 2}, type, stored.data(), H5T_NATIVE_LDOUBLE);
      for (const Attribute& attribute : attributes) {
        add_attribute(file, "u", attribute.name, attribute.type, attribute.values);
      }
      more(file);
    });
  }

  static void mark_as_netcdf(hid_t file) { add_attribute(file, "/", "_NCProperties", "version=2"); }

  void expect_values(const std::vector<double>& expected) {
    const Reader reader = open();
    const Shape found_shape = reader.variable("u").shape;
    ASSERT_EQ(found_shape, (Shape{std::ssize(expected) / 2, 2}));
    const Plan<Complex> small(MPI_COMM_WORLD, {2, found_shape[0]});
    Buffer<Complex> cells = small.allocate_physical();
    const hdf5::Findings found = reader.read_variable("u", small, Space::physical, cells, gap);
    small.layout(Space::physical).for_each([&](Cell c) {
      EXPECT_EQ(cells[c.index], Complex(expected[2 * c.y + c.x]));
    });
    EXPECT_EQ(found.missing.count, std::count(expected.begin(), expected.end(), gap));
    const Index first = std::find(expected.begin(), expected.end(), gap) - expected.begin();
    EXPECT_EQ(found.missing.first, (found.missing.count == 0 ? Shape{} : Shape{first / 2, first % 2}));
  }
};

TEST_F(Netcdf, PackedValuesAreScaledOnlyWhenAsked) {
  make("a.h5", [&](hid_t file) {
    add(file, "u", H5T_STD_I16BE);
    add_attribute(file, "u", "scale_factor", H5T_IEEE_F64LE, {0.25});
  });
  expect_read("u");
  detail::test_hooks().message_limit = 64;
  open().read_variable("u", plan, Space::physical, field);
  expect_counting("u", 0.25);
  EXPECT_EQ(open().variable("u").applied, Words{"scale_factor 0.25"});
}

TEST_F(Netcdf, UnpackingHasThePrecisionOfItsOperands) {
  const std::vector<Attribute> singles{{"scale_factor", H5T_IEEE_F32LE, {0.01L}},
                                       {"add_offset", H5T_IEEE_F32LE, {273}}};
  save(H5T_STD_I16LE, {700, 0, 1, 100}, singles);
  expect_values({280, 273, 273.01F, 274});
  save(H5T_STD_I32LE, {700, 0, 0, 0}, singles);
  expect_values({700 * double{0.01F} + 273, 273, 273, 273});
}

TEST_F(Netcdf, MarksAndRangesAreComparedWithTheStoredNumbers) {
  const hid_t type = H5T_STD_I16LE;
  const Attribute doubling{"scale_factor", H5T_IEEE_F64LE, {2}};
  save(type, {1, 2, 3, 4}, {doubling, {"_FillValue", type, {2}}});
  expect_values({2, gap, 6, 8});
  save(type, {1, 2, 3, 4}, {doubling, {"missing_value", H5T_IEEE_F64LE, {3, 4}}});
  expect_values({2, 4, gap, gap});
  save(type, {1, 2, 3, 4}, {doubling, {"valid_range", type, {2, 3}}, {"valid_max", type, {2}}});
  expect_values({gap, 4, 6, gap});
  save(type, {1, 2, 3, 4}, {{"valid_min", type, {2}}});
  expect_values({gap, 2, 3, 4});
  save(H5T_IEEE_F32LE, {1, NAN, 3, 4}, {{"_FillValue", H5T_IEEE_F32LE, {NAN}}});
  expect_values({1, gap, 3, 4});
  save(H5T_STD_I64LE, {0x1p62L, 0x1p62L + 1, 3, 4}, {{"_FillValue", H5T_STD_I64LE, {0x1p62L + 1}}});
  expect_values({0x1p62, gap, 3, 4});
}

TEST_F(Netcdf, UnsignedNumbersAndTheirMarksWrapAround) {
  save(H5T_STD_I8LE, {-56, -1, 3, -2}, {{"_FillValue", H5T_STD_I8LE, {-1}}, {"valid_max", H5T_STD_I8LE, {-3}}},
       [](hid_t file) { add_attribute(file, "u", "_Unsigned", "true"); });
  expect_values({200, gap, 3, gap});
}

TEST_F(Netcdf, DefaultFillValuesHoldInNetcdfFilesAlone) {
  save(H5T_IEEE_F32LE, {1, 2, 9.9692099683868690e+36, 4}, {}, mark_as_netcdf);
  expect_values({1, 2, gap, 4});
  save(H5T_STD_U16LE, {1, 65535, 3, 4}, {}, mark_as_netcdf);
  expect_values({1, gap, 3, 4});
  save(H5T_STD_U16LE, {1, 65535, 3, 4}, {});
  expect_values({1, 65535, 3, 4});
  make("a.h5", [&](hid_t file) {
    mark_as_netcdf(file);
    const Handle filled(H5Pcreate(H5P_DATASET_CREATE));
    const std::vector<double> bytes{1, 255, 3, 4};
    H5Pset_fill_value(filled, H5T_NATIVE_DOUBLE, &bytes[1]);
    add_dataset(file, "u", {2, 2}, H5T_STD_U8LE, bytes.data(), H5T_NATIVE_DOUBLE, filled);
  });
  expect_values({1, 255, 3, 4});
}

TEST_F(Netcdf, AttributesThatCannotApplyAreReported) {
  save(H5T_STD_I8LE, {1, 2, 3, 4}, {{"missing_value", H5T_IEEE_F64LE, {2.5}}, {"valid_max", H5T_STD_I32LE, {258}}});
  expect_values({1, 2, 3, 4});
  EXPECT_EQ(open().variable("u").ignored, (Words{"missing_value 2.5", "valid_max 258"}));
  save(H5T_STD_I8LE, {1, 2, 3, 4}, {}, [](hid_t file) { add_attribute(file, "u", "scale_factor", "0.5"); });
  expect_shared_error([&] { (void)open().variable("u"); }, {"scale_factor", "not one number"});
}

TEST_F(Netcdf, RecordsThatOnlyOtherVariablesHaveAreMissing) {
  for (const hid_t type : {H5T_IEEE_F32LE, H5T_STD_U8LE}) {
    make("a.h5", [&](hid_t file) {
      mark_as_netcdf(file);
      add_dataset(file, "time", {3}, H5T_NATIVE_DOUBLE);
      const std::array<hsize_t, 4> sizes_and_limits{2, 2, H5S_UNLIMITED, 2};
      const Handle space(H5Screate_simple(2, sizes_and_limits.data(), &sizes_and_limits[2]));
      const Handle dataset(H5Dcreate2(file, "u", type, space, H5P_DEFAULT, chunked({1, 2}), H5P_DEFAULT));
      H5Dwrite(dataset, H5T_NATIVE_DOUBLE, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data());
      name_dimensions(file, "u", {"time", ""});
    });
    expect_values({0, 1, 2, 3, gap, gap});
  }
}

TEST_F(Netcdf, ALastDimensionRiOrComplexHoldsTheParts) {
  detail::test_hooks().message_limit = 128;
  make("a.h5", [&](hid_t file) {
    for (const std::string name : {"ri", "complex", "species"}) {
      add_dataset(file, name, {2}, H5T_NATIVE_FLOAT);
      const std::string variable = "run/by_" + name;
      add_dataset(file, variable, {3, 4, 5, 2}, H5T_IEEE_F32BE, values.data(), H5T_NATIVE_DOUBLE,
                  chunked({2, 2, 5, 1}));
      name_dimensions(file, variable.c_str(), {"", "", "", name});
    }
    add_attribute(file, "run/by_complex", "_FillValue", H5T_IEEE_F32BE, {55});
    add_dataset(file, "run/z", {3, 4, 5, 2}, H5T_NATIVE_DOUBLE, values.data());
    add_attribute(file, "run/z", "_Netcdf4Coordinates", H5T_NATIVE_INT, {0, 1, 2, 3});
    add_attribute(file, "ri", "_Netcdf4Dimid", H5T_NATIVE_INT, {3});
  });
  const Reader reader = open();
  for (const char* path : {"run/by_ri", "run/z"}) {
    EXPECT_EQ(reader.variable(path).shape, shape);
    reader.read_variable(path, plan, Space::physical, field);
    expect_counting(path, 2, 1);
  }
  const hdf5::Findings found = reader.read_variable("run/by_complex", plan, Space::physical, field, gap);
  EXPECT_EQ(found.missing.count, 1);
  EXPECT_EQ(found.missing.first, (Shape{1, 1, 2}));
  plan.layout(Space::physical).for_each([&](Cell c) {
    const double real = values[2 * (c.x + 5 * (c.y + 4 * c.z))];
    EXPECT_EQ(field[c.index], real == 54 ? Complex(gap) : Complex(real, real + 1));
  });
  EXPECT_FALSE(reader.variable("run/by_species").has_complex_axis);
  EXPECT_EQ(reader.dataset("run/by_ri").shape, (Shape{3, 4, 5, 2}));
}

TEST_F(Netcdf, AVariableMayBeNamedLikeADimension) {
  make("a.h5", [&](hid_t file) {
    add_dataset(file, "u", {2}, H5T_NATIVE_FLOAT);
    add_dataset(file, "_nc4_non_coord_u", {2, 2}, H5T_NATIVE_DOUBLE, values.data());
    add_attribute(file, "_nc4_non_coord_u", "add_offset", H5T_NATIVE_DOUBLE, {10});
  });
  expect_values({10, 11, 12, 13});
  EXPECT_EQ(open().dataset("u").shape, (Shape{2, 2}));
  EXPECT_EQ(open().attribute<std::vector<double>>("add_offset", "u"), std::vector{10.0});
}

}  // namespace
}  // namespace dtfft::test
