#include "userfunc/resolve.h"

#include <elf.h>
#include <gmock/gmock.h>

#include "base/error.h"
#include "base/file.h"
#include "base/strings.h"
#include "support/environment.h"
#include "support/process.h"
#include "tiny_elf.h"
#include "userfunc/loader.h"
#include "userfunc/match.h"

namespace readlat::test {
namespace {

using namespace userfunc;
using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;
using testing::IsEmpty;

#if defined(__x86_64__)
constexpr int kThisMachine = EM_X86_64, kOtherMachine = EM_AARCH64;
#else
constexpr int kThisMachine = EM_AARCH64, kOtherMachine = EM_X86_64;
#endif

Query in(const std::string& program, const std::string& spec) {
  return {.spec = spec, .command = {workload("user_" + program)}};
}

/// "name*2" for a row with two bodies.
std::vector<std::string> rows(const Query& query) {
  std::vector<std::string> result;
  for (const auto& [name, bodies, reason] : resolve(query).functions) {
    result.push_back(bodies.size() == 1 ? name : name + "*" + std::to_string(bodies.size()));
  }
  return result;
}

Body body(const Query& query) {
  return resolve(query).functions.at(0).bodies.at(0);
}

std::string error(const Query& query) {
  try {
    resolve(query);
  } catch (const Error& failure) {
    return failure.what() + (" | " + failure.remedy());
  }
  return "no error";
}

TEST(Spec, SplitsAtTheFirstSingleColon) {
  EXPECT_EQ(split_spec("./app:db::Table::get")->symbol, "db::Table::get");
  EXPECT_EQ(split_spec(":parse")->file, "");
  EXPECT_EQ(split_spec("libc:[[:alpha:]]+")->file, "libc");
  for (const auto* text : {"vfs_read", "db::get", "vfs_[[:alpha:]]+", ""}) {
    EXPECT_FALSE(is_user_spec(text)) << text;
  }
}

TEST(Names, AreWhatPeopleWrite) {
  EXPECT_EQ(written_name("foo.constprop.0.isra.0"), "foo");
  EXPECT_EQ(written_name("_ZN2db4nameB5cxx11Ev.part.0"), "db::name");
  EXPECT_EQ(written_name("_ZN3app5parse17h0123456789abcdefE"), "app::parse");
  EXPECT_EQ(parse_symbol("foo.part.0.cold").variant, Variant::kCold);
}

TEST(Names, ClonesAndNamesakesShareARow) {
  EXPECT_THAT(rows(in("plain", ":cloned")), ElementsAre(":cloned*2"));
  EXPECT_THAT(rows(in("plain", ":twin")), ElementsAre(":twin*2"));
  EXPECT_THAT(rows(in("plain", ":cloned.constprop.0")), ElementsAre(":cloned.constprop.0"));
  EXPECT_THAT(resolve(in("plain", ":lonely")).notices,
              ElementsAre(HasSubstr("exists only as lonely.isra.0")));
}

TEST(Names, APartIsNotCountedWithItsFunction) {
  EXPECT_THAT(rows(in("plain", ":split")), ElementsAre(":split"));
  EXPECT_THAT(resolve(in("plain", ":split")).notices, ElementsAre(HasSubstr("split.part.0")));
  EXPECT_THAT(rows(in("plain", ":split*")), ElementsAre(":split", ":split.part.0"));
}

TEST(Names, OfCxx) {
  for (const auto* name : {"db::Table::get", "db::twice"}) {
    EXPECT_EQ(resolve(in("throws", std::string(":") + name)).functions.at(0).bodies.size(), 2);
  }
  for (const std::string name : {":db::Table::get(int)", ":db::Table::get(char const*) const",
                                 ":_ZNK2db5Table3getEi", ":db::twice<int>", ":db::twice<int>(int)",
                                 ":db::Table::operator*", ":hidden", ":db::Table::~Table"}) {
    EXPECT_THAT(rows(in("throws", name)), ElementsAre(name));
  }
}

TEST(Families, CountAliasesOnceAndLeaveOutColdParts) {
  EXPECT_THAT(rows(in("plain", ":leaf*")), testing::SizeIs(1));
  EXPECT_THAT(rows(in("throws", ":may_*")), ElementsAre(":may_throw"));
  EXPECT_THAT(rows(in("plain", "libc:*pthread_create*")), Contains("libc:pthread_create"));
  Query query = in("plain", ":^nest_(in|out)");
  query.regex = true;
  EXPECT_THAT(rows(query), ElementsAre(":nest_inner", ":nest_outer"));
  query.max_functions = 1;
  EXPECT_THAT(error(query), HasSubstr("matches 2 functions, and the limit is 1"));
  query.spec = ":(";
  EXPECT_THAT(error(query), HasSubstr("not a regular expression"));
}

TEST(Families, NameWhatTheyLeaveOut) {
  const auto resolution = resolve(in("plain", ":*"));
  EXPECT_GT(resolution.functions.size(), 20);
  EXPECT_THAT(resolution.notices, Contains(HasSubstr("left out :_start")));
}

TEST(Listing, TakesAGlobOrPartOfAName) {
  EXPECT_THAT(list_functions(in("plain", ":nest")), ElementsAre(":nest_inner", ":nest_outer"));
  EXPECT_THAT(list_functions({.spec = "libc:str*"}), Contains("libc:strlen"));
  EXPECT_THAT(list_functions({.spec = "libc:no such*"}), IsEmpty());
}

TEST(Errors, PointTheWay) {
  EXPECT_THAT(error(in("plain", ":recurze")), AllOf(HasSubstr("recurse?"), HasSubstr("inlined")));
  EXPECT_THAT(error(in("throws", ":get")), HasSubstr("db::Table::get?"));
  EXPECT_THAT(error(in("throws", ":db::Table::get(long)")), HasSubstr("get(int) const"));
  EXPECT_THAT(error(in("plain", ":malloc")), HasSubstr("use libc:malloc"));
  EXPECT_THAT(error(in("plain", ":nothing*")), HasSubstr("no function that matches"));
  EXPECT_THAT(error(in("plain", ":_start")), HasSubstr("not called"));
  EXPECT_THAT(error({.spec = ":main"}), HasSubstr("names no file"));
  EXPECT_THAT(error({.spec = "libc:"}), HasSubstr("names no function"));
  EXPECT_THAT(error({.spec = "libnone\x1b:f"}), HasSubstr("called 'libnone\\x1b'"));
  EXPECT_THAT(error({.spec = "/no/file:f"}), HasSubstr("No such file"));
}

TEST(Errors, RefuseUnreadableGoAndOtherProcessors) {
  const TempDir folder;
  const std::vector<TinyFunction> code{{"f", words({0})}};
  const auto go = folder.write("go", tiny_elf(kThisMachine, code, ".gopclntab"));
  EXPECT_THAT(error({.spec = go + ":f"}), HasSubstr("function table cannot be read"));
  const auto foreign = folder.write("foreign", tiny_elf(kOtherMachine, code));
  EXPECT_THAT(error({.spec = foreign + ":f"}), HasSubstr("for this processor"));
  EXPECT_THAT(error({.spec = folder.write("script", "#!/bin/sh\n") + ":f"}),
              HasSubstr("not an ELF"));
}

TEST(Loader, KnowsShortNames) {
  for (const auto* path : {"/lib/libc.so.6", "libc-2.31.so", "libc"}) {
    EXPECT_TRUE(has_short_name(path, "libc")) << path;
  }
  for (const auto* path : {"libcap.so.2", "libc-client.so", "libc++.so.1", "/libc/x.so"}) {
    EXPECT_FALSE(has_short_name(path, "libc")) << path;
  }
  EXPECT_TRUE(has_short_name("libsqlite3.so.0.8.6", "libsqlite3.so.0"));
  EXPECT_FALSE(has_short_name("libssl.so.30", "libssl.so.3"));
}

TEST(Loader, ReadsACacheHoweverShortItIs) {
  const auto bytes = read_file("/etc/ld.so.cache");
  EXPECT_THAT(parse_loader_cache(bytes),
              Contains(testing::Field(&CachedLibrary::name, "libc.so.6")));
  for (size_t size = 0; size < 200; ++size) {
    EXPECT_LE(parse_loader_cache(bytes.substr(0, size)).size(), size / 24);
  }
}

TEST(Files, AreFoundAsTheCommandWouldFindThem) {
  EXPECT_THAT(body(in("plain", "libuser_library:library_leaf")).file->path,
              EndsWith("/bin/libuser_library.so"));
  EXPECT_EQ(body({.spec = "c:malloc"}).file->inode, body({.spec = "libc.so.6:malloc"}).file->inode);
  EXPECT_THAT(body({.spec = "bash:execute_command"}).file->path, EndsWith("/bash"));
}

TEST(Files, OfSeveralProcessesGiveABodyEach) {
  Process first({workload("user_plain"), "wait", "1"}),
      second({workload("user_fixed"), "wait", "1"});
  first.await_out("ready");
  second.await_out("ready");
  EXPECT_THAT(rows({.spec = ":leaf", .pids = {first.pid(), second.pid()}}), ElementsAre(":leaf*2"));
  EXPECT_THAT(rows({.spec = "libc:strlen", .pids = {first.pid(), second.pid()}}),
              ElementsAre("libc:strlen"));
  EXPECT_THAT(resolve({.spec = "libm:frexp", .pids = {first.pid()}}).notices,
              Contains(HasSubstr("has not loaded")));
}

TEST(Ifunc, AllImplementationsUnlessTheChoiceIsKnown) {
  EXPECT_THAT(rows(in("plain", ":picked")), ElementsAre(":picked*2"));
  EXPECT_THAT(rows(in("plain", "libc:strlen")), ElementsAre("libc:strlen"));
  EXPECT_GT(resolve({.spec = "libc:strlen"}).functions.at(0).bodies.size(), 1);
  EXPECT_THAT(error({.spec = "libc:gettimeofday"}), HasSubstr("vDSO"));
}

TEST(Auto, KeepsTheReturnProbeForPlainC) {
  for (const auto* spec : {":recurse", "libc:qsort", "libuser_library:library_visit"}) {
    EXPECT_TRUE(body(in("plain", spec)).trampoline) << spec;
  }
  for (const auto* spec : {"libc:malloc", "libc:strlen", ":db::Table::get"}) {
    EXPECT_TRUE(body(in("throws", spec)).trampoline) << spec;
  }
  EXPECT_TRUE(body({.spec = "libc:malloc"}).trampoline);
  EXPECT_FALSE(resolve(in("throws", ":may_throw")).several_stacks);
}

TEST(Auto, AvoidsItWhereItCouldDoHarm) {
  for (const auto* spec : {":may_throw", ":wait_forever", "libc:qsort", "libc:pause"}) {
    EXPECT_FALSE(body(in("throws", spec)).trampoline) << spec;
  }
  for (const auto* spec : {":who_called", "libc:_setjmp", "libc:vfork", "libc:dlopen"}) {
    EXPECT_FALSE(body(in("plain", spec)).trampoline) << spec;
  }
  EXPECT_FALSE(body({.spec = "libc:qsort"}).trampoline);
  EXPECT_FALSE(body({.spec = "libc:qsort", .command = {"env"}}).trampoline);
  EXPECT_FALSE(body(in("fibres", ":step")).trampoline);
  EXPECT_TRUE(resolve(in("fibres", ":step")).several_stacks);
}

TEST(Auto, MindsProcessesThatAreNotTraced) {
  Query query = in("plain", "libuser_library:library_visit");
  EXPECT_TRUE(body(query).unsafe_elsewhere);
  query.everywhere = true;
  EXPECT_FALSE(body(query).trampoline);
  EXPECT_FALSE(body(in("plain", "libuser_library:library_leaf")).unsafe_elsewhere);
  EXPECT_FALSE(body(in("plain", ":recurse")).unsafe_elsewhere);
}

TEST(Auto, YieldsToTheUserWithAWarning) {
  Query query = in("throws", ":may_throw");
  query.returns = Returns::kTrampoline;
  EXPECT_TRUE(body(query).trampoline);
  EXPECT_THAT(resolve(query).notices, ElementsAre(HasSubstr("may crash the program")));
}

#if defined(__x86_64__)
// A probe in the middle of an instruction would corrupt the program, so a second decoder checks
// them all, in a library that has much assembly. Its offsets equal its addresses.
TEST(Probes, OfLibcStandWhereObjdumpSeesSuchInstructions) {
  const auto resolution = resolve({.spec = "libc:*", .returns = Returns::kInstructions});
  ASSERT_GT(resolution.functions.size(), 1500);
  const auto listing =
      run({"objdump", "-d", "--no-show-raw-insn", resolution.functions[0].bodies[0].file->path})
          .out;
  std::map<uint64_t, std::string_view> instructions;
  for (const auto line : split(listing, '\n')) {
    const size_t colon = line.find(":\t");
    if (colon == line.npos) continue;
    instructions[to_unsigned(trim(line.substr(0, colon)), 16).value()] = line.substr(colon + 2);
  }
  for (const auto& [name, bodies, reason] : resolution.functions) {
    for (const auto& one : bodies) {
      const auto first = instructions[one.entry];
      EXPECT_FALSE(first.empty() || first.starts_with('v') || first.starts_with("lock")) << name;
      for (const auto& point : one.returns) {
        if (point.kind == ReturnPoint::Kind::kAfterCall) {
          const auto after = instructions.find(point.offset);
          ASSERT_NE(after, instructions.end()) << name;
          EXPECT_THAT(std::string(std::prev(after)->second), HasSubstr("call")) << name;
          continue;
        }
        const auto last = instructions[point.offset];
        if (point.kind == ReturnPoint::Kind::kPass) {
          EXPECT_FALSE(last.empty()) << name;
          EXPECT_EQ(point.hands_over && !point.arrives ? last[0] : 'j', 'j')
              << name << ": " << last;
          continue;
        }
        EXPECT_TRUE(last.find("ret") != last.npos ||
                    (point.kind == ReturnPoint::Kind::kJumpAway && last.find("jmp") != last.npos))
            << name << ": " << last;
      }
    }
  }
}
#endif

}  // namespace
}  // namespace readlat::test
