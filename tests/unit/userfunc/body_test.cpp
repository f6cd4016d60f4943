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

/// "0 -> 3 8s 9j 20a": the entry and the returns, from the start of the code. s is a shared
/// return, j a jump away, and a the place after a call. 5> is a tail call, and >16 its target.
std::string probes(const BodyPlan& plan) {
  if (!plan.refusal.empty()) return plan.refusal;
  auto text = std::to_string(plan.body.entry - kTinyStart) + " ->";
  for (const auto& [offset, shared, kind, arrives, hands_over] : plan.body.returns) {
    text += (arrives ? " >" : " ") + std::to_string(offset - kTinyStart) + (hands_over ? ">" : "");
    if (kind == ReturnPoint::Kind::kReturn) {
      text += shared ? "s" : "";
    } else if (kind != ReturnPoint::Kind::kPass) {
      text += kind == ReturnPoint::Kind::kJumpAway ? "j" : "a";
    }
  }
  return text + (plan.body.trampoline ? " trampoline" : "");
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
  EXPECT_EQ(x86("b8 c3 c3 c3 c3 74 01 c3 f3 c3"), "5 -> 7 8");
}

TEST(X86, LeavesDataAfterTheCodeAlone) {
  EXPECT_EQ(x86("31 c0 c3 c3 c3 06 07"), "0 -> 2");
}

TEST(X86, FollowsTailCallsAndFallingThrough) {
  EXPECT_EQ(x86("eb 00", "31 c0 c3"), "0 -> 4s");
  EXPECT_EQ(x86("85 ff 75 01 c3", "31 c0 c3"), "2 -> 4 7s");
  EXPECT_EQ(x86("31 c0 90", "31 c0 c3"), "0 -> 5s");
}

TEST(X86, AFinalCallDoesNotReturn) {
  EXPECT_EQ(x86("50 e8 00 00 00 00"), "0 ->");
}

TEST(X86, ReturnsOfAColdPartAreItsOwn) {
  const Functions functions{{"f", hex("85 ff 75 01 c3")}, {"f.cold", hex("31 c0 c3")}};
  EXPECT_EQ(probes(plan_first(EM_X86_64, functions)), "2 -> 4 7");
  EXPECT_EQ(probes(plan_first(EM_X86_64, {functions[1]})), "it is jumped to, not called");
}

TEST(X86, TellsASwitchFromAnIndirectTailCall) {
  EXPECT_EQ(x86("48 01 d0 ff e0 c3 c3"), "0 -> 5 6");         // add rax, rdx; jmp rax
  EXPECT_EQ(x86("31 c0 3e ff e0 c3"), "0 -> 5");              // notrack jmp rax
  EXPECT_EQ(x86("31 c0 ff 24 fd 00 10 00 00 c3"), "0 -> 9");  // jmp [table + rdi * 8]
  EXPECT_EQ(x86("31 c0 ff 24 fd 00 10 00 00"), "0 -> 2j");    // the same, with no cases
  EXPECT_EQ(x86("48 8b 07 ff 60 10"), "0 -> 3j");             // a virtual call
  EXPECT_EQ(x86("48 01 d0 ff d7 ff e0"), "0 -> 5j");          // rax is the result of a call
  EXPECT_EQ(x86("ff 27"), "0 -> 0j");
}

TEST(X86, MovesTheEntryPastWhatTheKernelCannotProbe) {
  EXPECT_EQ(x86("62 e2 7d 28 7a c6 48 89 f8 c3"), "6 -> 9");  // vpbroadcastb would be run as jp
  EXPECT_EQ(x86("c5 f8 77 c5 fe 6f 07 31 c0 c3"), "7 -> 9");
  EXPECT_EQ(x86("f0 ff 07 31 c0 c3"), "3 -> 5");  // lock inc
  EXPECT_EQ(x86("f3 0f 1e fa 55 5d c3"), "4 -> 6");
  EXPECT_EQ(x86("f3 0f 1e fa ff cf 75 fc c3"), "0 -> 8");  // a loop starts after the endbr64
  EXPECT_THAT(x86("f0 ff 07 ff cf 75 fc c3"), HasSubstr("cannot probe its first instruction"));
}

TEST(X86, MovesTheEntryToAnEmulatedInstructionThatEveryCallReachesIntact) {
  EXPECT_EQ(x86("48 89 f8 53 5b c3"), "3 -> 5");                    // mov rax, rdi; push rbx
  EXPECT_EQ(x86("80 3d 00 01 00 00 00 74 01 c3 c3"), "7 -> 9 10");  // cmp byte [rip + 256], 0; je
  EXPECT_EQ(x86("48 89 f7 53 5b c3"), "0 -> 5");        // mov rdi, rsi changes an argument
  EXPECT_EQ(x86("48 8b 07 53 5b c3"), "0 -> 5");        // mov rax, [rdi] may fault
  EXPECT_EQ(x86("31 c0 53 5b 75 fc c3"), "0 -> 6");     // a loop starts at the push
  EXPECT_EQ(x86("31 c0 53 5b c3", "eb fb"), "0 -> 4");  // another function jumps to it
}

TEST(X86, MovesTheEntryPastASubOnlyWithoutTheTrampoline) {
  // sub rsp, 24; test edi, edi; js +0; add rsp, 24; ret
  const Functions functions{{"f", hex("48 83 ec 18 85 ff 78 01 90 48 83 c4 18 c3")}};
  const BodyPlan plan = plan_first(EM_X86_64, functions);
  EXPECT_EQ(probes(plan), "6 -> 13");
  EXPECT_EQ(plan.body.pushed, 24);
  EXPECT_EQ(probes(plan_first(EM_X86_64, functions, Returns::kTrampoline)), "0 -> trampoline");
}

TEST(X86, SizesWhatCapstoneDoesNotKnow) {
  Capstone capstone;
  for (const auto* code :
       {"62 f3 7d 20 3f 07 00", "62 f3 7d 20 3f 47 01 00", "c5 fb 93 c0", "c4 e1 fb 92 c8",
        "62 e1 fe 28 6f 44 16 ff", "62 f1 7c 48 10 05 00 01 00 00", "c5 f9 70 c0 1b",
        "c4 e2 79 18 04 25 00 10 00 00", "f3 48 0f 1e c8", "f3 48 0f ae e9", "0f 01 ee",
        "67 0f b9 00", "67 0f b9 40 16", "0f b9 80 00 01 00 00", "0f ff c0", "62 f2 f5 78 a8 e2",
        "8f e8 78 c2 c8 07"}) {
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

TEST(X86, ALoneReturnIsItsOwnEnd) {
  EXPECT_EQ(x86("c3"), "0 -> 0");
}

TEST(X86, ATrapEndsTheFlow) {
  EXPECT_EQ(x86("70 01 c3 67 0f b9 40 c3 c3"), "0 -> 2");
}

TEST(X86, SeesThroughThunks) {
  const std::string start = "e8 07 00 00 00 f3 90 0f ae e8 eb f9 ";
  const auto retpoline = start + "48 89 04 24 c3", return_thunk = start + "48 8d 64 24 08 c3";
  EXPECT_EQ(x86("31 c0 eb 00", retpoline), "0 -> 2j");
  EXPECT_EQ(x86("31 c0 eb 00", return_thunk), "0 -> 2");
  EXPECT_EQ(x86("31 c0 " + retpoline), "0 -> 2j");
  EXPECT_EQ(x86("31 c0 " + return_thunk), "0 -> 2");
  const Functions calls{{"f", hex("e8 01 00 00 00 c3")}, {"thunk", hex(retpoline)}};
  EXPECT_EQ(probes(plan_first(EM_X86_64, calls, Returns::kAuto, {.unwinding = "x"})), "0 -> 5");
}

TEST(Callers, AreProbedAfterTheCallIfNothingElseLeadsThere) {
  const std::string jump = "31 c0 ff 27";
  EXPECT_EQ(x86(jump, "e8 f7 ff ff ff 5b c3"), "0 -> 2j 9a");
  EXPECT_EQ(x86(jump, "74 05 e8 f5 ff ff ff 5b c3"), "0 -> 2j");           // je skips the call
  EXPECT_EQ(x86(jump, "e8 f7 ff ff ff 5b 48 01 d0 ff e0"), "0 -> 2j");     // a switch may
  EXPECT_EQ(x86(jump, "e8 f7 ff ff ff c5 f8 77 c3"), "0 -> 2j");           // vzeroupper
  EXPECT_EQ(x86(jump, "48 b8 e8 f5 ff ff ff 90 90 90 c3"), "0 -> 2j");     // only a constant
  EXPECT_EQ(x86(jump, "e8 f7 ff ff ff b8 c3 00 00 00 eb fa"), "0 -> 2j");  // out of step
  const Functions cold{
      {"f", hex(jump)}, {"g", hex("e8 f7 ff ff ff 5b c3")}, {"g.cold", hex("e9 f9 ff ff ff")}};
  EXPECT_EQ(probes(plan_first(EM_X86_64, cold)), "0 -> 2j");
  // br x16, and a caller: bl f; ret
  const Functions arm{{"f", words({kAdd, 0xd61f0200})}, {"g", words({0x97fffffe, kRet})}};
  EXPECT_EQ(probes(plan_first(EM_AARCH64, arm)), "0 -> 4j 12a");
}

TEST(Callers, IncludeThoseOfAFunctionThatAlwaysForwards) {
  const auto through = [](const std::string& forwarder) {
    return probes(plan_first(
        EM_X86_64,
        {{"f", hex("31 c0 ff 27")}, {"g", hex(forwarder)}, {"h", hex("e8 f6 ff ff ff 5b c3")}}));
  };
  EXPECT_EQ(through("31 c0 90 eb f7"), "0 -> 2j 14a");
  EXPECT_EQ(through("74 02 eb f8 c3"), "0 -> 2j");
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

TEST(Auto, NeverUsesTheReturnProbeWhereSeccompMayKillForIt) {
  const Hazards hazards{.seccomp = "of seccomp"};
  const auto plan = [&](const std::string& code, Returns returns) {
    return plan_first(EM_X86_64, {{"f", hex(code)}}, returns, hazards);
  };
  EXPECT_EQ(probes(plan("31 c0 c3", Returns::kAuto)), "0 -> 2");
  EXPECT_EQ(probes(plan("c3", Returns::kAuto)), "0 -> 0");
  EXPECT_EQ(probes(plan("ff 27", Returns::kAuto)), "0 -> 0j");
  EXPECT_THAT(probes(plan("31 c0 06 c3", Returns::kAuto)), HasSubstr("unsafe since of seccomp"));
  EXPECT_THAT(plan("c3", Returns::kTrampoline).notices,
              testing::ElementsAre(HasSubstr("may crash the program, since of seccomp")));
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
  EXPECT_EQ(arm64({0xaa0103f0, 0xd61f0200}), "0 -> 4j");                // mov x16, x1; br x16
}

TEST(Arm64, RefusesAJumpIntoAnInstruction) {
  // The second function starts in the middle of a word, so the jump to its second word misses.
  const Functions functions{{"f", hex("00 04 00 91 02 00 00 14 00 00")},
                            {"g", words({kAdd, kRet})}};
  EXPECT_THAT(probes(plan_first(EM_AARCH64, functions)), HasSubstr("cannot be decoded"));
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
      EXPECT_TRUE(point.offset != plan.body.entry || plan.body.returns.size() == 1);
    }
  }
}

}  // namespace
}  // namespace readlat::test
