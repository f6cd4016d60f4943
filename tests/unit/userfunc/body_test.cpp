#include "userfunc/body.h"

#include <elf.h>
#include <gmock/gmock.h>

#include <random>

#include "support/environment.h"
#include "tiny_elf.h"
#include "userfunc/capstone.h"

namespace readlat::test {
namespace {

using namespace userfunc;
using testing::HasSubstr;
using Functions = std::vector<TinyFunction>;

BodyPlan plan_first(int machine, const Functions& functions,
                    Returns returns = Returns::kInstructions, const Hazards& hazards = {}) {
  const TempDir folder;
  const auto file = symbols::ElfFile::open(folder.write("tiny", tiny_elf(machine, functions)));
  Code code(*file);
  CallGraph graph(code);
  return BodyPlanner(code, graph, hazards, returns).plan({kTinyStart, functions[0].name});
}

/// "0 -> 3 8s cut": the entry and the returns from the start of the code, s for shared.
std::string probes(const BodyPlan& plan) {
  if (!plan.refusal.empty()) return plan.refusal;
  auto text = std::to_string(plan.body.entry - kTinyStart) + " ->";
  for (const auto& [offset, shared] : plan.body.returns) {
    text += " " + std::to_string(offset - kTinyStart) + (shared ? "s" : "");
  }
  const bool cut =
      std::ranges::count(plan.body.returns, ReturnPoint::Kind::kJumpAway, &ReturnPoint::kind) > 0;
  return text + (plan.body.trampoline ? " trampoline" : "") + (cut ? " cut" : "");
}

std::string x86(const std::string& code, const std::string& next = "c3") {
  return probes(plan_first(EM_X86_64, {{"f", hex(code)}, {"g", hex(next)}}));
}

constexpr uint32_t kRet = 0xd65f03c0, kAdd = 0x91000400;

std::string arm64(const std::vector<uint32_t>& code) {
  return probes(plan_first(EM_AARCH64, {{"f", words(code)}, {"g", words({kAdd, kRet})}}));
}

TEST(X86, FindsEveryReturnAndNoByteThatOnlyLooksLikeOne) {
  // mov eax, 0xc3c3c3c3; je +1; ret; repz ret
  EXPECT_EQ(x86("b8 c3 c3 c3 c3 74 01 c3 f3 c3"), "0 -> 7 8");
}

TEST(X86, LeavesDataAfterTheCodeAlone) {
  EXPECT_EQ(x86("31 c0 c3 c3 c3 06 07"), "0 -> 2");
}

TEST(X86, FollowsTailCallsAndFallingThrough) {
  EXPECT_EQ(x86("eb 00", "31 c0 c3"), "0 -> 4s");
  EXPECT_EQ(x86("85 ff 75 01 c3", "31 c0 c3"), "0 -> 4 7s");
  EXPECT_EQ(x86("31 c0 90", "31 c0 c3"), "0 -> 5s");
}

TEST(X86, AFinalCallDoesNotReturn) {
  EXPECT_EQ(x86("50 e8 00 00 00 00"), "0 ->");
}

TEST(X86, ReturnsOfAColdPartAreItsOwn) {
  const Functions functions{{"f", hex("85 ff 75 01 c3")}, {"f.cold", hex("31 c0 c3")}};
  EXPECT_EQ(probes(plan_first(EM_X86_64, functions)), "0 -> 4 7");
  EXPECT_EQ(probes(plan_first(EM_X86_64, {functions[1]})), "it is jumped to, not called");
}

TEST(X86, TellsASwitchFromAnIndirectTailCall) {
  EXPECT_EQ(x86("48 01 d0 ff e0 c3 c3"), "0 -> 5 6");          // add rax, rdx; jmp rax
  EXPECT_EQ(x86("31 c0 3e ff e0 c3"), "0 -> 5");               // notrack jmp rax
  EXPECT_EQ(x86("31 c0 ff 24 fd 00 10 00 00 c3"), "0 -> 9");   // jmp [table + rdi * 8]
  EXPECT_EQ(x86("31 c0 ff 24 fd 00 10 00 00"), "0 -> 2 cut");  // the same, with no cases
  EXPECT_EQ(x86("48 8b 07 ff 60 10"), "0 -> 3 cut");           // a virtual call
  EXPECT_EQ(x86("ff 27"), "it only jumps to another function");
}

TEST(X86, MovesTheEntryPastWhatTheKernelCannotProbe) {
  EXPECT_EQ(x86("62 e2 7d 28 7a c6 48 89 f8 c3"), "6 -> 9");  // vpbroadcastb would be run as jp
  EXPECT_EQ(x86("c5 f8 77 c5 fe 6f 07 31 c0 c3"), "7 -> 9");
  EXPECT_EQ(x86("f0 ff 07 31 c0 c3"), "3 -> 5");  // lock inc
  EXPECT_EQ(x86("f3 0f 1e fa 55 5d c3"), "4 -> 6");
  EXPECT_EQ(x86("f3 0f 1e fa ff cf 75 fc c3"), "0 -> 8");  // a loop starts after the endbr64
  EXPECT_THAT(x86("f0 ff 07 ff cf 75 fc c3"), HasSubstr("cannot probe its first instruction"));
}

TEST(X86, SizesWhatCapstoneDoesNotKnow) {
  Capstone capstone;
  for (const auto* code :
       {"62 f3 7d 20 3f 07 00", "62 f3 7d 20 3f 47 01 00", "c5 fb 93 c0", "c4 e1 fb 92 c8",
        "62 e1 fe 28 6f 44 16 ff", "62 f1 7c 48 10 05 00 01 00 00", "c5 f9 70 c0 1b",
        "c4 e2 79 18 04 25 00 10 00 00", "f3 48 0f 1e c8", "f3 48 0f ae e9", "0f 01 ee"}) {
    const auto bytes = hex(code);
    const auto decoded = decode_x86(capstone, bytes, 0);
    ASSERT_EQ(decoded.size(), 1) << code;
    EXPECT_EQ(decoded[0].size, bytes.size()) << code;
    EXPECT_TRUE(decode_x86(capstone, Bytes(bytes).first(bytes.size() - 1), 0).empty()) << code;
  }
}

TEST(X86, RefusesWhatItCannotBeSureOf) {
  EXPECT_THAT(x86("31 c0 06 c3"), HasSubstr("0x102 cannot be decoded"));
  EXPECT_THAT(x86("74 01 b8 c3 00 00 00 c3"), HasSubstr("0x103 cannot be decoded"));
  EXPECT_THAT(x86("ff cf 75 fc c3"), HasSubstr("loops back"));
  EXPECT_EQ(x86("74 01 f0 ff 07 c3"), "0 -> 5");  // but a lock prefix may be jumped over
}

TEST(X86, ALoneReturnTakesTheReturnProbe) {
  EXPECT_EQ(x86("c3"), "0 -> trampoline");
}

TEST(Auto, UsesTheReturnProbeOnlyWhereNothingCanMeetIt) {
  const auto chosen = [](const std::string& code, const Hazards& hazards) {
    return probes(plan_first(EM_X86_64, {{"f", hex(code)}}, Returns::kAuto, hazards));
  };
  const std::string leaf = "31 c0 c3", callback = "ff d7 c3", system_call = "0f 05 c3";
  const std::string probe = "0 -> trampoline", instruction = "0 -> 2";
  EXPECT_EQ(chosen(callback, {}), probe);
  EXPECT_EQ(chosen(callback, {.unwinding = "x"}), instruction);
  EXPECT_EQ(chosen(callback, {.unseen = "x"}), instruction);
  EXPECT_EQ(chosen(system_call, {.unwinding = "x"}), probe);
  EXPECT_EQ(chosen(system_call, {.cancelling = "x"}), instruction);
  EXPECT_EQ(chosen(leaf, {.unwinding = "x", .cancelling = "x", .unseen = "x"}), probe);
  EXPECT_EQ(chosen(leaf, {.switching = "x"}), instruction);
  EXPECT_EQ(chosen(leaf, {.signal_stack = "x"}), instruction);
  EXPECT_EQ(chosen("31 c0 06 c3", {}), probe);
  EXPECT_THAT(chosen("31 c0 06 c3", {.unwinding = "app throws"}),
              HasSubstr("cannot be decoded, and a return probe is unsafe since app throws"));
}

TEST(Auto, SeesAHandWrittenStackSwitch) {
  const auto switches = [](int machine, const std::vector<uint8_t>& code) {
    const auto plan = plan_first(machine, {{"f", code}}, Returns::kAuto);
    EXPECT_NE(plan.body.trampoline, plan.switches);
    return plan.switches;
  };
  EXPECT_TRUE(switches(EM_X86_64, hex("48 89 27 48 8b 26 c3")));
  EXPECT_FALSE(switches(EM_X86_64, hex("48 89 e3 48 29 fc 48 89 dc c3")));  // an array's
  // mov x2, sp; str x2, [x0]; ldr x2, [x1]; mov sp, x2
  EXPECT_TRUE(switches(EM_AARCH64, words({0x910003e2, 0xf9000002, 0xf9400022, 0x9100005f, kRet})));
  EXPECT_FALSE(switches(EM_AARCH64, words({0x910003e2, 0x9100005f, kRet})));
}

TEST(Arm64, FindsReturnsThroughEachKindOfBranch) {
  for (const uint32_t branch : {0x54000040U, 0xb4000040U, 0x36000040U}) {  // b.eq, cbz, tbz +8
    EXPECT_EQ(arm64({branch, kRet, kAdd, kRet, kRet}), "0 -> 4 12");
  }
  EXPECT_EQ(arm64({kAdd, 0x14000001}), "0 -> 12s");
  EXPECT_THAT(arm64({kAdd, 0x54ffffe1, kRet}), HasSubstr("loops back"));
}

TEST(Arm64, TellsASwitchFromAnIndirectTailCall) {
  EXPECT_EQ(arm64({0x8b208820, 0xd61f0000, kRet, kRet}), "0 -> 8 12");  // add x0, x1, w0, sxtb #2
  EXPECT_EQ(arm64({0xaa0103f0, 0xd61f0200}), "0 -> 4 cut");             // mov x16, x1; br x16
}

TEST(Arm64, KnowsWhatTheKernelCannotProbe) {
  EXPECT_EQ(arm64({0xd503245f, kAdd, kRet}), "4 -> 8");                          // bti c
  EXPECT_THAT(arm64({0xc85f7c01, kRet}), HasSubstr("its first instruction"));    // ldxr
  EXPECT_THAT(arm64({kAdd, 0xd65f0bff}), HasSubstr("cannot probe the return"));  // retaa
}

TEST(Arm64, SeesTheReturnAddressAndComputedAddresses) {
  const auto plan = plan_first(EM_AARCH64, {{"f", words({0xaa1e03e0, kRet})}}, Returns::kAuto);
  EXPECT_EQ(plan.danger, "the return address is used");
  // adrp x0, +1 page; add x0, x0, #0x10
  EXPECT_EQ(decode_arm64(words({0xb0000000, 0x91004000}), 0x5008)[1].reference, 0x6010);
}

TEST(AnyBytes, GiveProbesOnlyInsideTheCode) {
  std::mt19937 random(1);
  for (int round = 0; round < 400; ++round) {
    std::vector<uint8_t> code(4 + random() % 60);
    for (auto& byte : code) byte = random() % 8 == 0 ? 0xc3 : static_cast<uint8_t>(random());
    const auto plan = plan_first(round % 2 == 0 ? EM_X86_64 : EM_AARCH64, {{"f", code}});
    for (const auto& point : plan.body.returns) {
      EXPECT_LT(point.offset - kTinyStart, code.size());
      EXPECT_NE(point.offset, plan.body.entry);
    }
  }
}

}  // namespace
}  // namespace readlat::test
