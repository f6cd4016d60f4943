#include "model/explain/tree.h"

#include <gmock/gmock.h>

#include "base/escape.h"
#include "base/strings.h"
#include "render/text/tree.h"
#include "unit/explain/cells.h"

namespace readlat::test {
namespace {

using Names = std::vector<std::string>;

model::Target handle_target() {
  return {"app:handle", "uprobe"};
}

/// Ten calls of `ns` on the CPU, with samples at stacks that are given from the outermost frame.
model::CallSet sampled_calls(uint64_t ns, const std::vector<std::pair<Names, uint64_t>>& samples,
                             bool kernel = false) {
  model::CallSet calls{.count = 10, .ns = {10 * ns}};
  for (const auto& [frames, number] : samples)
    calls.samples[{{frames.rbegin(), frames.rend()}, kernel ? frames.size() : 0}] += number;
  return calls;
}

void add_to_each_call(model::CallSet& calls, const model::Wait& wait, uint64_t ns) {
  calls.waits[wait] += calls.count * ns;
  calls.ns.at(static_cast<size_t>(wait.activity)) += calls.count * ns;
}

/// Each leaf's path below the root, with its time in the tail. Checks that children add up.
std::map<std::string, double> leaves_of(const model::TimeNode& node) {
  std::map<std::string, double> leaves;
  double sum = 0;
  for (const auto& child : node.children) {
    sum += child.tail_ns;
    if (child.children.empty()) leaves[child.name] = child.tail_ns;
    for (const auto& [path, ns] : leaves_of(child)) leaves[child.name + ';' + path] = ns;
  }
  EXPECT_NEAR(sum, node.children.empty() ? 0 : node.tail_ns, 1e-3) << node.name;
  return leaves;
}

/// What is left of each stack, without its leaf.
Names below(const model::Target& target, const std::vector<Names>& stacks) {
  std::vector<std::pair<Names, uint64_t>> samples;
  samples.reserve(stacks.size());
  for (const auto& stack : stacks) samples.emplace_back(stack, 1);
  const auto calls = sampled_calls(kMs, samples, target.backend != "uprobe");
  Names paths;
  for (const auto& [path, ns] : leaves_of(model::time_tree(calls, {}, target)))
    paths.push_back(path.substr(0, std::max<size_t>(path.rfind('['), 1) - 1));
  std::ranges::sort(paths);
  return paths;
}

Names names_on(const model::HotPath& path) {
  Names names;
  for (const auto& frame : path.frames) names.push_back(frame.name);
  return names;
}

TEST(TimeTree, DividesTheWholeLatency) {
  auto tail = sampled_calls(400, {{{"main", "handle", "parse"}, 30}, {{}, 10}});
  add_to_each_call(tail,
                   wait_in(model::Activity::kSleeping, {"pipe_read", "vfs_read"}, {"task", "db"},
                           {"read", "handle", "main"}),
                   1000);
  add_to_each_call(tail,
                   wait_in(model::Activity::kRunqueue,
                           {"irqentry_exit_to_user_mode", "asm_sysvec_apic_timer_interrupt"},
                           {"quota", "quota"}, {"parse", "handle", "main"}),
                   200);
  tail.ns[static_cast<size_t>(model::Activity::kBlocked)] += 500;
  tail.ns[static_cast<size_t>(model::Activity::kInterrupted)] += 70;
  const auto tree = model::time_tree(tail, {}, handle_target());
  EXPECT_EQ(tree.tail_ns, tail.mean_ns());
  EXPECT_EQ(tree.samples, 40U);
  EXPECT_EQ(leaves_of(tree),
            (std::map<std::string, double>{{"[on the CPU]", 100},
                                           {"parse;[on the CPU]", 300},
                                           {"parse;[CPU quota]", 200},
                                           {"read;vfs_read;pipe_read;[blocked]", 1000},
                                           {"[blocked, stack not kept]", 50},
                                           {"[in interrupts]", 7}}));
}

TEST(TimeTree, FindsTheTargetUnderEachSpelling) {
  const std::vector<std::pair<std::string, std::string>> user{
      {"app:handle", "handle.isra.0"},
      {":handle", "handle.cold"},
      {"libc.so.6:malloc", "__GI___libc_malloc"},
      {"app:db::Table::get", "db::Table<int, std::pair<a, b> >::get[abi:cxx11]"},
      {"app:db::Table::get(int, char) const", "db::Table::get"},
      {"app:db::Table::get", "<db::Table as db::Store>::get"},
      {"app:db::Bin<T>::put", "<db::Bin<u8>>::put::<u32>"},
      {"app:net/http.(*Server).Serve", "net/http.(*Server).Serve"},
      {"app:main.sum", "main.sum[go.shape.int]"}};
  for (const auto& [name, frame] : user)
    EXPECT_EQ(below({name, "uprobe"}, {{"main", frame, "slow"}}), Names{"slow"}) << frame;
  EXPECT_EQ(below({"app:main.f", "uprobe"}, {{"main.f.func1", "main.f", "main.part.Read"}}),
            Names{"main.part.Read"});
  EXPECT_EQ(below({"ext4:ext4_sync_file", "fentry"},
                  {{"do_fsync", "ext4_sync_file [ext4]", "bpf_trampoline_1",
                    "ext4_sync_file [ext4]", "commit.part.0 [jbd2]"}}),
            Names{"commit [jbd2]"});
  EXPECT_EQ(below({"fstat", "tracepoint"}, {{"do_syscall_64", "__x64_sys_newfstat", "a"},
                                            {"invoke_syscall", "__arm64_sys_newfstat", "b"},
                                            {"do_syscall_64", "x64_sys_call", "c", "d"}}),
            (Names{"a", "b", "c;d"}));
}

TEST(TimeTree, JoinsRecursionAndFramesWithoutNamesAndDropsTheProbes) {
  EXPECT_EQ(below(handle_target(), {{"handle", "handle", "walk", "walk", "walk.cold", "z.so+0x1"},
                                    {"handle", "walk", "z.so+0x2", "z.so+0x3", "[uprobes]+0x4"}}),
            Names{"walk;[z.so]"});
  Names deep{"handle"};
  for (int i = 0; i < 5000; ++i) deep.push_back("f" + std::to_string(i));
  const auto path = below(handle_target(), {deep}).at(0);
  EXPECT_LE(split(path, ';').size(), 100U);
  EXPECT_THAT(path, testing::MatchesRegex(R"(f0;.*;\[truncated\];.*;f4999)"));
}

TEST(TimeTree, PlacesStacksThatLackTheTarget) {
  EXPECT_EQ(below(handle_target(), {{"main", "loop", "handle", "a"},
                                    {"main", "loop", "tail_called", "b"},
                                    {"[truncated]", "c"}}),
            (Names{"[truncated];c", "a", "tail_called;b"}));

  const model::Target span{"usdt:app:start,usdt:app:done", "uprobe"};
  const auto tail = sampled_calls(kMs, {{{"_start", "main", "query", "sort"}, 50}});
  const auto typical = sampled_calls(kUs, {{{"_start", "main", "query", "scan"}, 50}});
  EXPECT_EQ(names_on(model::hot_path(model::time_tree(tail, typical, span)).value()),
            (Names{span.name, "query", "sort"}));
  // Nothing shows where the span is in a single stack, so its last frames stay.
  EXPECT_EQ(below(span, {{"a", "b", "c", "d", "e", "f"}}), Names{"c;d;e;f"});
}

TEST(HotPath, LeadsThroughTheHelperThatOnlyTheTailCalls) {
  const auto tail =
      sampled_calls(kMs, {{{"handle", "route", "rebuild", "clock_gettime", "[vdso]+0x9"}, 80},
                          {{"handle", "route", "rebuild"}, 10},
                          {{"handle", "route", "hash"}, 10}});
  const auto typical = sampled_calls(100 * kUs, {{{"handle", "route", "hash"}, 500}});
  const auto path = model::hot_path(model::time_tree(tail, typical, handle_target())).value();
  EXPECT_EQ(names_on(path), (Names{"app:handle", "route", "rebuild", "clock_gettime"}));
  EXPECT_NEAR(path.share, 800.0 / 900, 1e-9);
  EXPECT_EQ(path.samples, 80U);
  EXPECT_EQ(path.only_in_tail, 2U);
  EXPECT_FALSE(path.has_too_few_samples());
  const auto without_typical_samples =
      model::time_tree(tail, sampled_calls(kUs, {}), handle_target());
  EXPECT_EQ(model::hot_path(without_typical_samples)->only_in_tail, 2U);
}

TEST(HotPath, FollowsTheDifferenceAndNotTheLargestFrame) {
  const auto typical = sampled_calls(700, {{{"handle", "common"}, 70}});
  const auto hot = [&](const model::CallSet& tail) {
    return model::hot_path(model::time_tree(tail, typical, handle_target()));
  };
  EXPECT_EQ(
      names_on(*hot(sampled_calls(1000, {{{"handle", "common"}, 70}, {{"handle", "rare"}, 30}}))),
      (Names{"app:handle", "rare"}));
  EXPECT_EQ(names_on(*hot(sampled_calls(9000, {{{"handle"}, 90}}))), Names{"app:handle"});
  EXPECT_FALSE(hot(typical));
  EXPECT_FALSE(hot(sampled_calls(9000, {})));
  EXPECT_FALSE(hot(
      sampled_calls(9000, {{{"handle", "a"}, 30}, {{"handle", "b"}, 30}, {{"handle", "c"}, 30}})));
  EXPECT_TRUE(hot(sampled_calls(9000, {{{"handle", "a"}, 3}}))->has_too_few_samples());
}

TEST(HotPath, OfAWaitNeedsNoSamplesAndLeavesTheCpuItsOwn) {
  auto tail = sampled_calls(kMs, {{{"vfs_read", "copy"}, 20}}, true);
  add_to_each_call(tail, disk_wait(), 9 * kMs);
  const auto tree = model::time_tree(tail, {}, {"vfs_read", "fentry"});
  EXPECT_EQ(names_on(*model::hot_path(tree)),
            (Names{"vfs_read", "filemap_read", "folio_wait_bit"}));
  EXPECT_FALSE(model::hot_path(tree)->has_too_few_samples());
  EXPECT_EQ(names_on(*model::hot_cpu_path(tree)), (Names{"vfs_read", "copy"}));
  EXPECT_DOUBLE_EQ(model::hot_cpu_path(tree)->share, 0.1);
}

TEST(TimeTree, NeverGivesZeroForWhatWasNotSampled) {
  const auto typical = sampled_calls(2 * kUs, {{{"handle", "hash"}, 2}});
  const auto tree =
      model::time_tree(sampled_calls(kMs, {{{"handle", "slow"}, 50}}), typical, handle_target());
  ASSERT_EQ(tree.children.size(), 2U);
  EXPECT_EQ(tree.typical_ns, 2 * kUs);
  EXPECT_EQ(tree.children[0].typical_ns, std::nullopt);
  EXPECT_EQ(tree.children[1].typical_ns, 2 * kUs);
  EXPECT_THAT(render::tree_text(tree), testing::ContainsRegex(R"(\? +1.0ms +100% +50 +slow)"));
  EXPECT_THAT(render::tree_text(tree), testing::HasSubstr("samples of typical calls (2)"));

  const auto unsampled = model::time_tree(sampled_calls(kMs, {}), typical, handle_target());
  EXPECT_EQ(leaves_of(unsampled), (std::map<std::string, double>{{model::kNotSampledLeaf, kMs}}));
  EXPECT_EQ(render::tree_text(unsampled), "");
}

TEST(TreeText, JoinsChainsAndPrunesSmallFrames) {
  const auto tail = sampled_calls(kMs, {{{"handle", "rebuild", "sort", "compare"}, 60},
                                        {{"handle", "rebuild", "copy"}, 29},
                                        {{"handle", "hash"}, 10},
                                        {{"handle", "log"}, 1}});
  const auto typical = sampled_calls(100 * kUs, {{{"handle", "hash"}, 500}});
  EXPECT_EQ(render::tree_text(model::time_tree(tail, typical, handle_target())),
            "Where the time goes, per call:\n"
            "typical   tail  difference  samples\n"
            "  100us  1.0ms        100%      100  app:handle\n"
            "      0  890us         99%       89    rebuild\n"
            "      0  600us         67%       60      sort > compare\n"
            "      0  290us         32%       29      copy\n"
            "  100us  100us                   10    hash\n");
}

TEST(TreeText, FitsTheScreenWhateverTheTree) {
  std::vector<std::pair<Names, uint64_t>> samples;
  Names stack{"handle"};
  for (int i = 0; i < 25; ++i) {
    stack.push_back(std::string(i % 2 == 0 ? 20 : 200, 'x') + "é" + std::to_string(i));
    samples.emplace_back(stack, 1'000'000);
    samples.back().first.emplace_back("aside");
  }
  const auto text =
      render::tree_text(model::time_tree(sampled_calls(kMs, samples), sampled_calls(kUs, {}),
                                         {std::string(300, 'f') + ":handle", "uprobe"}));
  const auto lines = split(trim(text), '\n');
  EXPECT_GE(lines.size(), 5U);
  EXPECT_LE(lines.size(), 15U) << text;
  for (const auto line : lines) EXPECT_LE(count_characters(line), 100U) << line;
}

}  // namespace
}  // namespace readlat::test
