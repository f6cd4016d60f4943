// Where instructions start: the decoder against objdump, and the checks against a wrong decoder.

#if defined(__x86_64__)

#include <fmt/core.h>
#include <glob.h>
#include <gmock/gmock.h>

#include "base/strings.h"
#include "support/environment.h"
#include "support/process.h"
#include "userfunc/body.h"
#include "userfunc/capstone.h"

namespace readlat::test {
namespace {

using namespace userfunc;
using testing::HasSubstr;

/// A workload, or the first file that a pattern matches.
std::string path_of(const std::string& name) {
  if (!name.starts_with('/')) return workload("user_" + name);
  glob_t found{};
  std::string path = glob(name.c_str(), 0, nullptr, &found) == 0 ? found.gl_pathv[0] : name;
  globfree(&found);
  return path;
}

/// In the last megabyte of the file's code, which is where libc has its AVX-512.
std::vector<uint64_t> objdump_starts(const symbols::ElfFile& file, Code& code) {
  const auto& text = *file.image().section(".text");
  const uint64_t end = text.address + text.size;
  uint64_t start = end - std::min<uint64_t>(text.size, 1 << 20);
  while (start < end && code.frames().range_at(start).value_or(Range{}).start != start) ++start;
  const auto listing = run({"objdump", "-dz", "--no-show-raw-insn", "-j", ".text",
                            fmt::format("--start-address={}", start), file.path()});
  std::vector<uint64_t> starts;
  for (const auto line : split(listing.out, '\n')) {
    const auto address = to_unsigned(trim(line.substr(0, line.find(":\t"))), 16);
    if (address) starts.push_back(*address);
  }
  return starts;
}

class Decoder : public testing::TestWithParam<std::string> {};

TEST_P(Decoder, AgreesWithObjdump) {
  constexpr uint8_t kWait = 0x9b;
  const auto file = symbols::ElfFile::open(path_of(GetParam()));
  Code code(*file);
  const auto starts = objdump_starts(*file, code);
  size_t compared = 0;
  for (auto theirs = starts.begin(); theirs != starts.end();) {
    const auto range = code.frames().range_at(*theirs);
    // The description of the code that signal handlers return to starts a byte early.
    if (!range || range->start != *theirs) {
      ++theirs;
      continue;
    }
    const Piece piece = code.decode(*range);
    ASSERT_TRUE(piece.complete()) << std::hex << range->start;
    for (const auto& ours : piece.instructions) {
      if (theirs != starts.end() && ours.address == *theirs) {
        ++theirs;
        ++compared;
      } else {  // objdump shows an fwait as part of the next instruction.
        ASSERT_EQ(file->image().read(ours.address - 1, 1).at(0), kWait) << std::hex << ours.address;
      }
    }
    ASSERT_FALSE(theirs != starts.end() && range->contains(*theirs)) << std::hex << *theirs;
  }
  EXPECT_GT(compared, std::max<size_t>(starts.size() / 2, 100));
}

INSTANTIATE_TEST_SUITE_P(RealFiles, Decoder,
                         testing::Values("/usr/lib/x86_64-linux-gnu/libc.so.6",
                                         "/usr/lib/x86_64-linux-gnu/libmvec.so.1",
                                         "/usr/lib/x86_64-linux-gnu/libstdc++.so.6",
                                         "/usr/lib/x86_64-linux-gnu/libstd-*.so",      // by rustc
                                         "/usr/lib/chromium/chrome_crashpad_handler",  // by clang
                                         "hardened_trapv", "hardened_sanitize_trap",
                                         "hardened_retpoline", "hardened_thunks",
                                         "hardened_inline_thunks", "hardened_static"));

/// Gives the instruction at one address a wrong length.
struct Fault {
  uint64_t address = 0;
  int error = 0;
};

class FaultyCapstone : public Capstone {
 public:
  explicit FaultyCapstone(const Fault& fault) : fault_(fault) {}

  const cs_insn* decode(Bytes code, uint64_t address) override {
    const cs_insn* right = Capstone::decode(code, address);
    if (right == nullptr || address != fault_.address) return right;
    wrong_ = *right;
    wrong_.size += fault_.error;
    return &wrong_;
  }

 private:
  const Fault& fault_;
  cs_insn wrong_{};
};

/// As if Capstone and the opcode maps made the same mistake.
std::vector<Instruction> decode_wrongly(Capstone& capstone, const Fault& fault, Bytes code,
                                        uint64_t address) {
  auto all = decode_x86(capstone, code, address);
  const auto wrong = std::ranges::find(all, fault.address, &Instruction::address);
  if (wrong == all.end()) return all;
  wrong->size += fault.error;
  const uint64_t next = wrong->end();
  all.erase(wrong + 1, all.end());
  const Bytes rest = code.subspan(std::min<size_t>(next - address, code.size()));
  std::ranges::copy(decode_x86(capstone, rest, next), std::back_inserter(all));
  return all;
}

struct Tally {
  int faults = 0, refused = 0;
  std::vector<std::string> misplaced;
};

/// Plans each function of the program once for every small error in each of its lengths.
Tally try_faults(symbols::ElfFile& file, Fault& fault, const Code::Decoder& decoder) {
  Code right(file), code(file, decoder);
  CallGraph graph(right);
  const Hazards hazards;
  BodyPlanner planner(code, graph, hazards, Returns::kInstructions);
  Tally tally;
  const auto plan_with_fault = [&](const symbols::Symbol& symbol) {
    const auto plan = planner.plan({symbol.address, symbol.name});
    ++tally.faults;
    if (!plan.refusal.empty()) return void(++tally.refused);
    auto points = plan.body.returns;
    points.push_back({plan.body.entry});
    for (const auto& point : points) {
      const uint64_t place = file.image().address_of(point.offset).value();
      if (right.decode(right.range_at(place).value()).at(place) != nullptr) continue;
      tally.misplaced.push_back(
          fmt::format("{:#x}, after {:+} at {:#x}", place, fault.error, fault.address));
    }
  };
  for (const auto& symbol : file.symbols().functions()) {
    if (!symbol.name.starts_with("_Z")) continue;
    for (const auto& one : right.decode(*right.range_at(symbol.address)).instructions) {
      for (int error = std::max(-4, 1 - one.size); error <= 4; ++error) {
        fault = {one.address, error};
        if (error != 0) plan_with_fault(symbol);
      }
    }
  }
  return tally;
}

class WrongLength : public testing::TestWithParam<std::string> {
 protected:
  std::unique_ptr<symbols::ElfFile> file_ = symbols::ElfFile::open(path_of(GetParam()));
  Fault fault_;
};

TEST_P(WrongLength, FromCapstoneNeverPutsAProbeInsideAnInstruction) {
  FaultyCapstone capstone(fault_);
  const auto tally = try_faults(*file_, fault_, [&](Bytes code, uint64_t address) {
    return decode_x86(capstone, code, address);
  });
  EXPECT_GT(tally.refused, tally.faults / 2);
  EXPECT_THAT(tally.misplaced, testing::IsEmpty());
}

TEST_P(WrongLength, FromBothDecodersIsCaughtByTheFilesOwnBoundaries) {
  Capstone capstone;
  const auto tally = try_faults(*file_, fault_, [&](Bytes code, uint64_t address) {
    return decode_wrongly(capstone, fault_, code, address);
  });
  EXPECT_GT(tally.refused, 100);
  EXPECT_THAT(tally.misplaced, testing::IsEmpty());
}

INSTANTIATE_TEST_SUITE_P(Programs, WrongLength,
                         testing::Values("throws", "jumps", "hardened_trapv",
                                         "hardened_sanitize_trap"));

TEST(WrongLengthOfATrap, IsShownByTheLandingPadAfterIt) {
  const auto file = symbols::ElfFile::open(path_of("hardened_trapv"));
  Capstone capstone;
  Fault fault;
  Code code(*file,
            [&](Bytes bytes, uint64_t at) { return decode_wrongly(capstone, fault, bytes, at); });
  const auto& symbol =
      *std::ranges::find(file->symbols().functions(), "_Z7guardedi", &symbols::Symbol::name);
  const Piece piece = code.decode(*code.range_at(symbol.address));
  const auto trap = std::ranges::find(piece.instructions, Flow::kTrap, &Instruction::flow);
  ASSERT_NE(trap, piece.instructions.end());
  EXPECT_EQ(find_exits(code, symbol.address).problem, "");
  fault = {trap->address, 3 - trap->size};  // Capstone's own mistake.
  EXPECT_THAT(find_exits(code, symbol.address).problem, HasSubstr("landing pad"));
}

}  // namespace
}  // namespace readlat::test

#endif
