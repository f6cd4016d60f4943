// A library's short name means the file that the program uses.
#include "workshop.h"

namespace readlat::test {
namespace {

class Libraries : public Workshop {
 protected:
  Libraries() {
    folder_.write("app.c", R"(
      #include <dlfcn.h>
      #include <unistd.h>
      void step(pid_t (*ask)(void)) { ask(); }
      int main(void) {
        char byte;
        if (write(1, "ready\n", 6) < 0 || read(0, &byte, 1) < 0) return 1;
        pid_t (*ask)(void) = getppid;
      #ifdef PLUGIN
        ask = dlsym(dlopen(PLUGIN, RTLD_NOW), "getppid");
      #endif
        for (int i = 0; i < 9; ++i) step(ask);
      })");
    folder_.write("shim.c", "int getppid(void) { return 1; }");
    sh("mkdir lib; gcc -shared -fPIC -o lib/libshim.so.2 shim.c");
  }
};

TEST_F(Libraries, OfMusl) {
  sh("cp -L /lib/ld-musl-*.so.1 lib; musl-gcc -o app app.c -Wl,-dynamic-linker,$PWD/$(ls "
     "lib/ld-*)");
  expect_calls("libc:getppid", 9);
  expect_calls_in({"./app"}, "libc:getppid", 9);
}

TEST_F(Libraries, OfAPrivateCopyBehindAWrapper) {
  sh("gcc -o app app.c; cp $(ldd app | grep -o '/[^ ]*/libc.so.6') lib");
  expect_calls("libc:getppid", 9, {"env", "LD_LIBRARY_PATH=lib", "./app"});
}

TEST_F(Libraries, OfAProgramBehindAShell) {
  sh("cp -L /lib/ld-musl-*.so.1 lib; musl-gcc -o app app.c -Wl,-dynamic-linker,$PWD/$(ls "
     "lib/ld-*); gcc -static -o lone app.c");
  folder_.write("entry", "#!/usr/bin/env sh\n# Starts it.\nset -e\nexec \"$@\"\n");
  sh("chmod +x entry");
  // The shell may add a call of its own.
  for (const Argv& command : {Argv{"sh", "-c", "exec ./app"}, Argv{"./entry", "./app"}}) {
    EXPECT_GE(parse_trace(attempt("libc:getppid", command)).total.ledger.recorded, 9u);
  }
  EXPECT_THAT(attempt("libc:getppid", {"bash", "-eo", "pipefail", "-cu", "--", "./lone"}).err,
              testing::ContainsRegex("lone is linked statically.*use /.*/lone:getppid"));
  EXPECT_THAT(attempt("libc:getppid", {"sh", "-c", "false && ./lone; cat"}).err,
              Not(HasSubstr("statically")));
}

TEST_F(Libraries, InTheWorkingDirectoryOrForANewerProcessor) {
  sh("mkdir -p lib/glibc-hwcaps/x86-64-v2; cp lib/libshim.so.2 .; gcc -o app app.c libshim.so.2");
  expect_calls("libshim:getppid", 9, {"env", "LD_LIBRARY_PATH=:lib", "./app"});
  sh("mv libshim.so.2 lib/glibc-hwcaps/x86-64-v2");
  expect_calls("libshim:getppid", 9, {"env", "LD_LIBRARY_PATH=lib", "./app"});
}

TEST_F(Libraries, ThatComeLaterThroughDlopen) {
  for (const char* flags : {R"(-DPLUGIN='"libshim.so.2"' -Wl,-rpath,'$ORIGIN/lib')",
                            R"(-DPLUGIN='"./lib/libshim.so.2"')"}) {
    SCOPED_TRACE(flags);
    sh(std::string("gcc -o app app.c ") + flags);
    expect_calls("libshim:getppid", 9);
    expect_calls_in({"./app"}, "libshim:getppid", 9);
  }
}

TEST_F(Libraries, ThatAStaticProgramDoesNotUse) {
  sh("gcc -static -o app app.c");
  for (const auto& said :
       {expect_calls("libc:getppid", 0), expect_calls_in({"./app"}, "libc:getppid", 0)}) {
    EXPECT_THAT(said, testing::ContainsRegex("app is linked statically.*use :getppid"));
  }
  expect_calls(":getppid", 9);
}

TEST_F(Libraries, ThatAnotherOverrides) {
  sh("gcc -o app app.c");
  const Argv command{"env", "LD_PRELOAD=" + folder_ / "lib/libshim.so.2", "./app"};
  for (const auto& said :
       {expect_calls("libc:getppid", 0, command), expect_calls_in(command, "libc:getppid", 0)}) {
    EXPECT_THAT(said, testing::ContainsRegex("takes getppid from libshim.*use libshim:getppid"));
  }
  expect_calls_in(command, "libshim:getppid", 9);
}

TEST_F(Libraries, OneFileUnderManyNamesHasOneProbeAndACopyItsOwn) {
  sh("mkdir image up over bound; gcc -o image/app app.c; ln image/app hard; cp -p hard copy");
  const auto mounted = [&](const std::string& script) {
    return here() + Argv{"unshare", "--mount", "sh", "-ec", script};
  };
  Process plain(here() + Argv{"image/app"}), hard(here() + Argv{"./hard"}),
      copy(here() + Argv{"./copy"}), bound(mounted("mount --bind image bound; exec bound/app")),
      over(mounted("mount -t tmpfs none up; mkdir up/a up/b; mount -t overlay none over -o "
                   "lowerdir=image,upperdir=up/a,workdir=up/b; exec over/app"));
  const auto processes = {&plain, &hard, &copy, &bound, &over};
  Argv options{"--strict", "--children", "--func", ":step", "--by", "pid", "-p"};
  Counts expected;
  for (auto* process : processes) {
    process->await_out("ready");
    options.push_back(std::to_string(process->pid()));
    expected[options.back()] = 9;
  }
  Tracer tracer(options);
  for (auto* process : processes) process->finish();
  const auto result = parse_trace(tracer.finish());
  EXPECT_EQ(result.total.counts_by(":step", "pid"), expected) << result;
}

}  // namespace
}  // namespace readlat::test
