// --by file, fs, filetype and size, through system calls.
#include <unistd.h>

#include "lines.h"

namespace readlat::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using FileKeys = InFolder;

TEST_F(FileKeys, TheMixIsExactAndNamesTheSlowFile) {
  folder.write("slow/keep", "");
  const auto run =
      trace_details(words("--reads --by comm,file,filetype,size"),
                    {"unshare", "--mount", "sh", "-c",
                     R"(cd "$1"; mkdir fast; mount -t tmpfs none fast; exec "$0" mix slow fast)",
                     workload("files"), folder.path()});
  EXPECT_THAT(
      run.tally(folder.path()),
      testing::IsSupersetOf(Lines{
          "read|query|slow/data.db|reg|[4K, 8K): 200, 819200",
          "read|query|fast/data.db|reg|[4K, 8K): 300, 1228800",
          "read|bulk|fast/huge|reg|[8M, 16M): 2, 16777216", "read|idler|(pipe)|pipe|[1]: 2, 2",
          "copy_file_range|copier|fast/original|reg|[64K, 128K): 4, 262144"}));
  const Key slow{{"file", folder / "slow/data.db"}};
  EXPECT_GT(run.total.row("read", slow).p50_ns,
            run.total.row("read", {{"file", folder / "fast/data.db"}}).p50_ns);
  EXPECT_NEAR(run.number("bytes_per_second", "read", slow),
              819200e9 / run.number("sum_ns", "read", slow), 1);
}

TEST_F(FileKeys, PathsCrossMountsAndEndAtAContainersRoot) {
  const auto run = play("--syscall write --by file,fs",
                        "tmpfs=outer open=outer/a write=1 mkdir=outer/deep tmpfs=outer/deep/inner "
                        "open=outer/deep/inner/a write=2 "
                        "cd=outer/deep bind=../../bound open=../../bound/b write=3 cd=../.. "
                        "tmpfs=box container=box mkdir=/etc open=/etc/a write=4 "
                        "tmpfs=/data open=/data/a write=5");
  expect_rows(run, {"write|outer/a|tmpfs outer: 1, 4096",
                    "write|outer/deep/inner/a|tmpfs outer/deep/inner: 2, 8192",
                    "write|bound/b|tmpfs bound: 3, 12288", "write|/etc/a|tmpfs /: 4, 16384",
                    "write|/data/a|tmpfs /data: 5, 20480"});
}

TEST_F(FileKeys, ClosedAndDeletedFilesKeepTheirNames) {
  const auto run = play("--syscall write --by file",
                        "open=closed write=1 close open=later write=2 close unlink=later "
                        "open=before unlink=before write=3 memfd=scratch write=4");
  expect_rows(run, {"write|closed: 1, 4096", "write|later: 2, 8192", "write|before: 3, 12288",
                    "write|memfd:scratch: 4, 16384"});
}

TEST(Overlay, ANewFileIsNotBilledToADeletedOneWithItsNumber) {
  const TempDir folder;
  const auto result = run_shell("cd " + folder.path() +
                                " && mkdir l u w m && unshare -m sh -c '"
                                "mount -t overlay overlay -o lowerdir=l,upperdir=u,workdir=w m && "
                                "$READLAT --syscall write --by file --format json -- "
                                "sh -c \"for f in a b c; do echo x >m/\\$f; rm m/\\$f; done\"'");
  const auto path = folder / "m/";
  EXPECT_EQ(parse_trace(result).total.counts_by("write", "file"),
            (Counts{{path + "a", 1}, {path + "b", 1}, {path + "c", 1}}));
}

TEST_F(FileKeys, FilesAreToldApartByDeviceAndInode) {
  ASSERT_EQ(link(folder.write("first", "").c_str(), (folder / "link").c_str()), 0);
  const auto run = play("--syscall write --by file",
                        "open=first write=1 open=link write=2 "
                        "open=twice write=4 unlink=twice open=twice write=4");
  EXPECT_THAT(
      run.tally(folder.path()),
      testing::UnorderedElementsAre(
          "write|first: 3, 12288", "write|twice: 4, 16384",
          testing::MatchesRegex(R"(write\|twice \(device [0-9:]+, inode [0-9]+\): 4, 16384)")));
}

TEST_F(FileKeys, PipesAndSocketsShareARowEach) {
  std::string script = "size=8 ";
  for (int i = 0; i < 20; i++) script += "pipe feed=1 read=1 socket feed=2 read=2 eventfd read=1 ";
  const auto run = play("--syscall read --by file,filetype",
                        script +
                            "look=/dev/zero read=3 look=/ read_and_fail=1 close read_and_fail=2 "
                            "open=empty read_at_end=4");
  expect_rows(run, {"read|(pipe)|pipe: 20, 160", "read|(socket)|socket: 40, 320",
                    "read|[eventfd]|anon: 20, 160", "read|/dev/zero|char: 3, 24",
                    "read|/|dir: 1, 0", "read|null|null: 2, 0", "read|empty|reg: 4, 0"});
}

TEST_F(FileKeys, ATerminalIsNotAnyCharacterDevice) {
  expect_rows(
      play("--syscall write --by filetype", "size=1 terminal write=2 open=/dev/null write=3"),
      {"write|tty: 2, 2", "write|char: 3, 3"});
}

TEST_F(FileKeys, SizeIsWhatWasAskedForAndBytesWhatWasMoved) {
  const auto run =
      play("--syscall read,readv --by size,errno",
           "look=/dev/zero size=0 read=1 size=1 read=2 size=1023 read=3 size=1024 read=4 "
           "readv=5 open=empty size=70000 read_at_end=6 close read_and_fail=7");
  expect_rows(run, {"read|[0]|OK: 1, 0", "read|[1]|OK: 2, 2", "read|[512, 1K)|OK: 3, 3069",
                    "read|[1K, 2K)|OK: 4, 4096", "readv|[1K, 2K)|OK: 5, 5120",
                    "read|[64K, 128K)|OK: 6, 0", "read|[64K, 128K)|EBADF: 7, 0"});
}

TEST_F(FileKeys, OddBytesInNamesStayText) {
  const Argv command = files(folder.path(), "size=1") + Argv{"open=a\x1b[2J\nb",
                                                             "write=1",
                                                             "open=\xff\xfe",
                                                             "write=2",
                                                             "open=\\xff\\xfe",
                                                             "write=3",
                                                             "open=caf\xc3\xa9 \"<b>\",",
                                                             "write=4"};
  expect_rows(trace_details(words("--syscall write --by file"), command),
              {R"(write|a\x1b[2J\x0ab: 1, 1)", R"(write|\xff\xfe: 2, 2)",
               R"(write|\\xff\\xfe: 3, 3)", "write|caf\xc3\xa9 \"<b>\",: 4, 4"});
  const Result text =
      run_readlat(words("--syscall write --by file --slower-than 1ns --") + command);
  EXPECT_THAT(text.out, HasSubstr(R"(a\x1b[2J\x0ab)"));
  EXPECT_EQ(text.out.find_first_of("\x1b\xff"), std::string::npos);
}

TEST_F(FileKeys, APathThatIsTooLongKeepsItsEnd) {
  const std::string name(255, 'n');
  std::string script;
  for (int i = 0; i < 5; i++) script += " mkdir=" + name + " cd=" + name;
  expect_rows(play("--syscall write --by file", script + " open=end write=1"),
              {"write|.../" + name + "/" + name + "/" + name + "/end: 1, 4096"});
}

TEST_F(FileKeys, FilesPastTheLimitGoToOther) {
  std::string script = "size=1";
  for (int i = 0; i < 12; i++) script += " open=" + std::to_string(i) + " write=2";
  // A write that the machine holds up for a millisecond gets its file a late row.
  const auto attempt = [&] { return play("--syscall write --by file --max-keys 2", script); };
  Details run = attempt();
  for (int left = 10; left > 0 && std::ranges::any_of(run.total.rows, &Row::partial); --left)
    run = attempt();
  expect_rows(run, {"write|0: 2, 2", "write|1: 2, 2", "write|(other): 20, 20"});
}

TEST_F(FileKeys, OnlyAFileOrSizeKeyBringsBytes) {
  expect_rows(play("--syscall write --by comm", "open=a write=2"), {"write|files: 2"});
  const Result text =
      run_readlat(words("--syscall write --by file --") + files(folder.path(), "open=a write=2"));
  EXPECT_THAT(text.out, testing::ContainsRegex("8.0KiB +[0-9.]+[KMG]?i?B/s"));
}

TEST_F(FileKeys, ATargetWithoutAFileIsRefused) {
  expect_refusal(run_readlat(words("--syscall getpid --by file -- true")), 2,
                 {"getpid", "no file"});
}

TEST_F(FileKeys, LongWaitsInAPlainReportEndWithAHint) {
  const auto report = [&](const std::string& options, const std::string& script) {
    return run_readlat(words(options + " --") + files(folder.path(), script)).out;
  };
  const std::string idle = "look=/dev/zero read=100 size=1 pipe idle_read=400";
  EXPECT_THAT(report("--func vfs_read", idle),
              testing::EndsWith("idle pipes or sockets: try --by filetype.\n"));
  EXPECT_THAT(report("--func vfs_read --by filetype", idle),
              testing::AllOf(HasSubstr("pipe"), Not(HasSubstr("try --by"))));
  EXPECT_THAT(report("--func vfs_read", "look=/dev/zero read=5"),
              testing::AllOf(HasSubstr("5 calls"), Not(HasSubstr("try --by"))));
}

}  // namespace
}  // namespace readlat::test
