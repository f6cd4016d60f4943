// The pclntab's reader, held against the symbols and the DWARF of the same program.
#include <gmock/gmock.h>

#include <random>

#include "base/error.h"
#include "base/file.h"
#include "support/go.h"
#include "symbols/elf_file.h"
#include "userfunc/resolve.h"

namespace readlat::test {
namespace {

using symbols::ElfFile;
using symbols::GoFunction;
using symbols::GoTable;
using testing::HasSubstr;

const GoFunction& function_named(const GoTable& table, std::string_view name) {
  const auto found = std::ranges::find(table.functions(), name, &GoFunction::name);
  if (found == table.functions().end()) throw std::runtime_error("no " + std::string(name));
  return *found;
}

using GoTables = GoTest;
READLAT_GO_SUITE(GoTables);

TEST_P(GoTables, AgreeWithTheSymbols) {
  for (const auto* variant : {"plain", "cgo", "foreign"}) {
    const auto file = ElfFile::open(program(variant));
    ASSERT_NE(file->go_table(), nullptr) << variant << file->go_problem();
    size_t compared = 0;
    file->image().visit_symbols(SHT_SYMTAB, [&](auto name, const Elf64_Sym& symbol, int) {
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC || !name.starts_with("fmt.")) return;
      const GoFunction* function = file->go_table()->at(symbol.st_value + symbol.st_size - 1);
      ASSERT_NE(function, nullptr) << name;
      EXPECT_EQ(function->name, name);
      EXPECT_EQ(function->address, symbol.st_value);
      ++compared;
    });
    EXPECT_GT(compared, 20) << variant;
  }
}

TEST_P(GoTables, SurviveStripping) {
  for (const auto* variant : {"stripped", "pie", "cgo_stripped"}) {
    const auto file = ElfFile::open(program(variant));
    ASSERT_NE(file->go_table(), nullptr) << variant << file->go_problem();
    const uint64_t address = function_named(*file->go_table(), "main.main").address;
    EXPECT_EQ(file->symbols().at(address + 1)->name, "main.main");
    const auto line = file->source_line(address).value();
    const std::string text = read_file(line.file);
    const auto before = std::string_view(text).substr(0, text.find("func main()"));
    EXPECT_EQ(line.line, std::ranges::count(before, '\n') + 1);
  }
}

TEST_P(GoTables, HaveFramesAndParameters) {
  const auto file = ElfFile::open(program("stripped"));
  const GoTable& table = *file->go_table();
  const auto sizes = table.frame_sizes(function_named(table, "main.handle"));
  EXPECT_EQ(sizes.front().value, 0);
  EXPECT_GE(std::ranges::max(sizes, {}, &GoTable::Stretch::value).value, 1024 * 8);
  using Scalars = std::vector<symbols::GoParameters::Scalar>;
  EXPECT_EQ(table.parameters(function_named(table, "main.greet")).value().scalars,
            (std::vector<Scalars>{{{0, 8}, {8, 8}}, {{16, 8}}}));
  EXPECT_TRUE(function_named(table, "runtime.memmove").is_assembly);
  EXPECT_TRUE(function_named(table, "main.(*Point).Sum").is_wrapper);
}

class DamagedGo : public GoTest {
 protected:
  void SetUp() override {
    GoTest::SetUp();
    if (IsSkipped()) return;
    const auto file = ElfFile::open(program("stripped"));
    const auto module = symbols::find_go_module(file->image());
    start_ = file->image().offset_of(module.table).value();
    size_ = module.table_size;
    bytes_ = read_file(program("stripped"));
  }

  /// Why the function cannot be traced in a program of these bytes; empty if it can.
  std::string refusal(const std::string& bytes) const {
    try {
      userfunc::resolve({.spec = folder_.write("damaged", bytes) + ":main.handle"});
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }

  TempDir folder_;
  std::string bytes_;
  size_t start_ = 0, size_ = 0;
};
READLAT_GO_SUITE(DamagedGo);

TEST_P(DamagedGo, HeaderGetsAnError) {
  // The magic, the sizes of an instruction and a pointer, the count, and where the parts start.
  for (const size_t at : {3, 6, 7, 13, 37, 69}) {
    std::string bytes = bytes_;
    bytes[start_ + at] ^= 0x40;
    EXPECT_THAT(refusal(bytes), HasSubstr("function table cannot be read")) << at;
  }
  EXPECT_NE(refusal(bytes_.substr(0, start_ + size_ / 2)), "");
}

TEST_P(DamagedGo, TableNamesOnlyItsOwnCode) {
  std::mt19937_64 random(1);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  std::string bytes = bytes_;
  size_t readable = 0;
  // The damage adds up, until the table is refused.
  for (; readable < 4; ++readable) {
    for (int i = 0; i < 10; ++i) bytes[start_ + random() % (size_ / 2)] ^= '\xff';
    const auto file = ElfFile::open(folder_.write("damaged", bytes));
    const GoTable* table = file->go_table();
    if (table == nullptr) {
      EXPECT_THAT(file->go_problem(), HasSubstr("damaged"));
      break;
    }
    for (const GoFunction& function : table->functions()) {
      ASSERT_TRUE(file->image().offset_of(function.end - 1));
      for (const auto& stretch : table->frame_sizes(function)) ASSERT_LE(stretch.end, function.end);
    }
  }
}

TEST_P(DamagedGo, NamesStayText) {
  const std::string name("\0main.handle\0", 13);
  bytes_.replace(bytes_.find(name, start_) + 6, 4, "\x1bM\a\n");
  const auto path = folder_.write("damaged", bytes_);
  EXPECT_THAT(userfunc::list_functions({.spec = path + ":main.*le"}),
              testing::Contains(HasSubstr(":main.\\x1b")));
}

}  // namespace
}  // namespace readlat::test
