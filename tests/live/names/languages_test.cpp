// Functions by the names that their sources give them, whatever the compiler made of them.
#include "workshop.h"

namespace readlat::test {
namespace {

using Languages = Workshop;

constexpr auto kRust = R"(
use std::ptr::{read_volatile, write_volatile};
static mut TOTAL: u64 = 0;
#[inline(always)] fn add(n: u64) {
    unsafe { let at = std::ptr::addr_of_mut!(TOTAL); write_volatile(at, read_volatile(at) + n) }
}
mod tide { #[inline(never)] pub fn rise(n: u64) { super::add(n * 3) } }
struct Pier(u64);
impl Pier { #[inline(never)] fn moor(&self, n: u64) { add(self.0 + n) } }
struct Hold<T>(T);
impl<T: Copy + Into<u64>> Hold<T> { #[inline(never)] fn stow(&self) { add(self.0.into() * 7) } }
trait Signal { fn flash(&self, n: u64); }
impl Signal for Pier { #[inline(never)] fn flash(&self, n: u64) { for i in 0..n { add(i ^ self.0) } } }
fn main() {
    let words = std::env::args().count() as u64;
    for i in 0..2 { tide::rise(i + words) }
    for i in 0..3 { Pier(words).moor(i) }
    for i in 0..4 { Hold(i + words as u8).stow(); Hold(u32::from(i) + words as u32).stow() }
    for i in 0..5 { Pier(words).flash(i + (words - 1) * 60_000_000) }
})";

TEST_F(Languages, RustUnderBothManglings) {
  folder_.write("harbour.rs", kRust);
  for (const std::string flags : {"", "-C symbol-mangling-version=v0"}) {
    SCOPED_TRACE(flags);
    sh("/usr/bin/rustc -O --edition 2021 -o app harbour.rs " + flags);
    for (const auto& [name, calls] : Counts{{"harbour::tide::rise", 2},
                                            {"harbour::Pier::moor", 3},
                                            {"harbour::Hold<T>::stow", 8},
                                            {"harbour::Hold::stow", 8},
                                            {"<harbour::Pier as harbour::Signal>::flash", 5},
                                            {"harbour::Pier::flash", 5},
                                            {"harbour::tide::*", 2}}) {
      expect_calls(":" + name, calls);
    }
    const auto folded = stacks().out;
    EXPECT_THAT(folded, HasSubstr("harbour::main;<harbour::Pier as harbour::Signal>::flash "));
    EXPECT_THAT(folded, Not(testing::ContainsRegex(";_R|;_ZN|\\$LT\\$|::h[0-9a-f]{16}")));
  }
}

constexpr auto kCxx = R"(
#include <cstdint>
#include <string>
#include <vector>
#define KEEP [[gnu::noipa]]
namespace db {
struct Row {};
struct Table {
  KEEP int get(const std::string& key) const { return key.size(); }
  KEEP int get(const char* key, unsigned flags = 0) { return *key + flags; }
  KEEP int get(std::vector<Row>& rows, size_t most) { return rows.size() + most; }
  KEEP std::string name() const { return "t"; }
  KEEP bool operator()(uint64_t id) { return id > 1; }
};
}
int main() {
  db::Table table;
  std::vector<db::Row> rows;
  table.get(std::string("k"));
  for (int i = 0; i < 2; ++i) table.get("k");
  for (int i = 0; i < 4; ++i) table.get(rows, 1);
  for (int i = 0; i < 5; ++i) table.name();
  for (int i = 0; i < 6; ++i) table(i);
})";

TEST_F(Languages, CxxSignatures) {
  folder_.write("app.cpp", kCxx);
  sh("g++ -O2 -o app app.cpp");
  for (const auto& [name, calls] :
       Counts{{"db::Table::get", 7},
              {"int db::Table::get(const std::string& key) const", 1},
              {"db::Table::get(const char *key, unsigned flags = 0)", 2},
              {"db::Table::get(std::vector<Row>&, size_t)", 4},
              {"db::Table::name()", 5},
              {"db::Table::operator()(uint64_t)", 6}}) {
    expect_calls(":" + name, calls);
  }
  for (const auto& [part, calls] :
       Counts{{"get(std::__cxx11", 1}, {"get(std::vector", 4}, {"name", 5}, {"operator", 6}}) {
    const auto line = sh("nm -C app | grep -F 'Table::" + part + "' | cut -c20- | tr -d '\\n'");
    expect_calls(":" + line, calls);
  }
}

TEST_F(Languages, CopiesOfAFunctionShareItsRow) {
  std::string source = "volatile int sink;\n", calls;
  int count = 0;
  for (const char* suffix : {"", ".isra.0", ".constprop.1.isra.0", ".lto_priv.0", ".llvm.8231",
                             ".specialized.1", ".__uniq.1234", ".avx2.0", ".default.1", ".7"}) {
    const auto name = "f" + std::to_string(++count);
    source += "static void " + name + "(void) __asm__(\"work" + suffix + "\");\n";
    source += "static void " + name + "(void) { sink = " + std::to_string(count) + "; }\n";
    calls += name + "();";
  }
  folder_.write("app.c", source + "int main(void) {" + calls + "}");
  sh("gcc -o app app.c");
  expect_calls(":work", count);
  expect_calls(":wor*", count);
  expect_calls(":work.llvm.8231", 1);
}

TEST_F(Languages, FoldedFunctionsAreNamed) {
  folder_.write("app.c", R"(
    volatile int sink;
    __attribute__((noinline)) void pay(int n) { sink += n * 3; sink ^= n; }
    __attribute__((noinline)) void _repay(int n) { sink += n * 3; sink ^= n; }
    __attribute__((noinline)) void audit(int n) { sink -= n; }
    int main(int n, char** words) { pay(n); _repay(n); _repay(n); audit(n); })");
  sh("clang -O2 -ffunction-sections -fuse-ld=lld -Wl,--icf=all -o app app.c");
  EXPECT_THAT(expect_calls(":pay", 3), HasSubstr("shares its code with _repay"));
  EXPECT_THAT(expect_calls(":audit", 1), Not(HasSubstr("shares")));
}

}  // namespace
}  // namespace readlat::test
