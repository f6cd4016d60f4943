#include <gtest/gtest.h>

#include "symbols/demangle.h"
#include "symbols/jit_map.h"
#include "symbols/mapping.h"

namespace readlat::symbols {
namespace {

TEST(Demangle, GivesNamesAsPeopleWriteThem) {
  EXPECT_EQ(demangle("_ZNK2db5Table3getEi"), "db::Table::get(int) const");
  const std::vector<std::pair<const char*, const char*>> names{
      {"f", "f"},
      {"_Zbroken", "_Zbroken"},
      {"parse.isra.0", "parse.isra.0"},
      {"_ZNK2db5Table3getEi", "db::Table::get"},
      {"_ZN2db5Table3getEv.cold", "db::Table::get.cold"},
      {"_Znwm@plt", "operator new@plt"},
      {"_ZN2db5storeIcEET_PVS1_", "db::store<char>"},
      {"_ZN12_GLOBAL__N_14walkEPFviE", "(anonymous namespace)::walk"},
      {"_ZZ4mainENKUlvE_clEv", "main::{lambda()#1}::operator()"},
      {"_ZltIiEb1AIT_ES2_", "operator< <int>"},
      {"_ZN4core3fmt5write17h0123456789abcdefE", "core::fmt::write"},
  };
  for (const auto& [symbol, name] : names) EXPECT_EQ(function_name(symbol), name);
}

TEST(Mappings, AreTheExecutableLines) {
  const auto mappings = parse_mappings(
      "1000-2000 r--p 00000000 fe:01 12   /bin/app\n"
      "2000-3000 r-xp 00001000 fe:01 12   /my apps/app (deleted)\n"
      "7000-8000 rwxp 00000000 00:00 0 \n"
      "nonsense x\n");
  ASSERT_EQ(mappings.size(), 2U);
  EXPECT_EQ(mappings[0].offset, 0x1000U);
  EXPECT_EQ(mappings[0].inode, 12U);
  EXPECT_EQ(mappings[0].name(), "/my apps/app");
  EXPECT_EQ(mappings[1].path, "");
}

std::string name_at(const JitMap& map, uint64_t address) {
  return map.at(address) != nullptr ? std::string(map.at(address)->name) : "none";
}

TEST(JitMap, ReadsTheSpellingsOfRealCompilers) {
  JitMap map(0);
  map.append("1000 10 JS:*parse a.js:1\n0x2000 0x10 Ljava/A;::b\r\n\nrubbish\n3000\t1F  tabs\n40");
  EXPECT_EQ(name_at(map, 0x100f), "JS:*parse a.js:1");
  EXPECT_EQ(name_at(map, 0x1010), "none");
  EXPECT_EQ(name_at(map, 0x2000), "Ljava/A;::b");
  EXPECT_EQ(name_at(map, 0x301e), "tabs");
  map.append("00 10 written in two parts\n");
  EXPECT_EQ(name_at(map, 0x4000), "written in two parts");
}

TEST(JitMap, NewCodeReplacesOld) {
  JitMap map(0);
  map.append("1000 100 old\n1100 100 next\n1200 10 kept\n1080 100 new\n");
  EXPECT_EQ(name_at(map, 0x1000), "none");
  EXPECT_EQ(name_at(map, 0x1100), "new");
  EXPECT_EQ(name_at(map, 0x1200), "kept");
}

}  // namespace
}  // namespace readlat::symbols
