// An attribute comes back exactly, or is refused by its name.
#include <cstdint>

#include "io/files_fixture.hpp"

namespace dtfft::test {
namespace {

TEST_F(Files, AttributesKeepTheirTypes) {
  const std::vector<hdf5::Attribute> all{Index{1} << 60, 0.1, "étape", "", Shape{3, 4}, Shape{}, std::vector{0.5}};
  Writer writer(MPI_COMM_WORLD, folder.path("a.h5"));
  writer.write("group/u", plan, Space::physical, field);
  for (std::size_t i = 0; i < all.size(); ++i) {
    writer.set_attribute(std::to_string(i), all[i], "group/u");
  }
  writer.set_attribute("time", 1.5);
  writer.set_attribute("time", 2);
  writer.commit();

  const Reader reader = open();
  for (std::size_t i = 0; i < all.size(); ++i) {
    EXPECT_TRUE(reader.find_attribute(std::to_string(i), "/group/u") == all[i]) << i;
  }
  EXPECT_EQ(reader.attribute<double>("time"), 2);
  EXPECT_EQ(reader.attribute<Index>("dtfft_format_version"), 1);
  expect_shared_error([&] { (void)reader.attribute<std::string>("time"); }, {"time", "type"});
  expect_shared_error([&] { (void)reader.attribute<double>("step"); }, {"step", "missing"});
}

TEST_F(Files, RanksMayAskForDifferentAttributes) {
  Writer writer(MPI_COMM_WORLD, folder.path("a.h5"));
  for (Index rank = 0; rank < size_of(); ++rank) {
    writer.set_attribute("seed " + std::to_string(rank), 10 + rank);
  }
  writer.commit();
  EXPECT_EQ(open().attribute<Index>("seed " + std::to_string(rank_in())), 10 + rank_in());
}

TEST_F(Files, LargeIntegersAndLongListsAreKept) {
  constexpr std::uint64_t seed = (std::uint64_t{1} << 63) + 12345;
  const std::vector<std::uint64_t> state{1, ~std::uint64_t{0}};
  std::vector<double> history(10000);
  std::iota(history.begin(), history.end(), 0.5);
  Writer writer(MPI_COMM_WORLD, folder.path("a.h5"));
  writer.write("run/u", plan, Space::physical, field);
  writer.set_wide_attribute("seed", seed);
  writer.set_wide_attribute("state", state);
  writer.set_attribute("odd", (Index{1} << 53) + 1);
  writer.set_attribute("negative", -1);
  for (const char* object : {"/", "run", "run/u", "/"}) {
    writer.set_attribute("history", history, object);
  }
  writer.commit();

  const Reader reader = open();
  EXPECT_EQ(reader.attribute<std::uint64_t>("seed"), seed);
  EXPECT_EQ(reader.attribute<std::vector<std::uint64_t>>("state"), state);
  EXPECT_EQ(reader.attribute<std::uint64_t>("odd"), (Index{1} << 53) + 1);
  for (const char* object : {"/", "run", "run/u"}) {
    EXPECT_TRUE(reader.attribute<std::vector<double>>("history", object) == history) << object;
  }
  expect_shared_error([&] { (void)reader.find_attribute("seed"); }, {"'seed'", "find_wide_attribute"});
  expect_shared_error([&] { (void)reader.attribute<Index>("seed"); }, {"'seed'", "9223372036854788153"});
  expect_shared_error([&] { (void)reader.attribute<double>("odd"); }, {"'odd'", "9007199254740993"});
  expect_shared_error([&] { (void)reader.attribute<std::uint64_t>("negative"); }, {"'negative'"});
  expect_shared_error([&] { (void)reader.attribute<double>("history"); }, {"'history'", "10000"});
}

TEST_F(Files, AnAttributeThatWouldChangeIsRefused) {
  const std::string with_null("a\0b", 3);
  make("a.h5", [&](hid_t file) {
    add_attribute(file, "/", "third", H5T_NATIVE_LDOUBLE, {1.0L / 3});
    const Handle padded(H5Tcopy(H5T_C_S1));
    H5Tset_size(padded, 4);
    H5Tset_strpad(padded, H5T_STR_NULLPAD);
    H5Awrite(Handle(H5Acreate2(file, "bytes", padded, detail::make_dataspace({}), H5P_DEFAULT, H5P_DEFAULT)), padded,
             with_null.c_str());
  });
  expect_shared_error([&] { (void)open().find_attribute("third"); }, {"'third'", "exactly"});
  EXPECT_EQ(open().attribute<std::string>("bytes"), with_null);

  const auto set = [&](const std::string& name, const hdf5::Attribute& value, const std::string& object = "/") {
    Writer(MPI_COMM_WORLD, folder.path("a.h5"), hdf5::Existing::append).set_attribute(name, value, object);
  };
  expect_shared_error([&] { set("label", with_null); }, {"'label'", "null character"});
  expect_shared_error([&] { set(with_null, 1); }, {"'a'", "null character"});
  expect_shared_error([&] { set("unit", "K", "t"); }, {"'unit'", "/t", "not in the file"});
#if !H5_VERSION_GE(2, 0, 0)  // Which no longer makes files in the earliest format.
  expect_shared_error([&] { set("history", std::vector<double>(10000)); }, {"'history'", "64 KiB"});
#endif
}

}  // namespace
}  // namespace dtfft::test
