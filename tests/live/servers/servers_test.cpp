// Debian's PostgreSQL, Redis, nginx and runc, with readlat's figures held against their own.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/stat.h>

#include <csignal>
#include <deque>
#include <set>
#include <thread>

#include "base/file.h"
#include "base/strings.h"
#include "support/environment.h"
#include "support/json.h"
#include "support/tally.h"

namespace readlat::test {
namespace {

std::string output_of(const std::string& script) {
  const auto result = run_shell(script);
  EXPECT_EQ(result.status, 0) << script << result;
  return std::string(trim(result.out));
}

/// A server that is told to stop with `signal`, so that it takes its workers along.
class Server : public Process {
 public:
  Server(const std::string& script, int signal)
      : Process({"bash", "-c", script}), signal_(signal) {}
  ~Server() { stop(); }

  void stop() {
    if (std::exchange(stopped_, true)) return;
    signal(signal_);
    EXPECT_NO_THROW(finish());
  }

  Argv option() const { return {"-p", std::to_string(pid())}; }

 private:
  int signal_;
  bool stopped_ = false;
};

class PostgreSql : public testing::Test {
 protected:
  PostgreSql() {
    server_.await_err("ready to accept connections");
    ask("create extension pg_stat_statements");
  }

  std::string client(const std::string& command) const {
    return output_of(fmt::format("{}/{} -h {} -U test postgres", bin_, command, folder_.path()));
  }

  std::string ask(const std::string& query) const {
    return client(fmt::format("psql -XAtc \"{}\"", query));
  }

  uint64_t calls_like(const std::string& pattern) const {
    return std::stoull(ask(
        fmt::format("select sum(calls) from pg_stat_statements where query like '{}'", pattern)));
  }

  TempDir folder_;
  std::string bin_ = output_of("ls -d /usr/lib/postgresql/*/bin | tail -1");
  Server server_{
      fmt::format("cd {0}; chown nobody .; {1} {2}/initdb -N -A trust -U test data && "
                  "exec {1} {2}/postgres -D data -k {0} -c listen_addresses= -c autovacuum=off "
                  "-c shared_preload_libraries=pg_stat_statements",
                  folder_.path(), "setpriv --reuid nobody --regid nogroup --clear-groups", bin_),
      SIGINT};
};

TEST_F(PostgreSql, ItsProbesNameASlowStatementAndWhyItIsSlow) {
  const std::string slow = "select pg_sleep(0.2)";
  Tracer tracer(words("--span usdt::query__start,usdt::query__done --by str(arg0) --children "
                      "--explain") +
                server_.option());
  std::string script;
  for (int i = 0; i < 49; ++i) script += "select 1;\n";
  client("pgbench -n -c 4 -t 2 -f " + folder_.write("script", script + slow));
  const auto result = tracer.stop();

  const std::string span = "usdt::query__start,usdt::query__done";
  EXPECT_EQ(result.total.row(span, {{"str(arg0)", slow}}).count, calls_like("select pg_sleep%"));
  EXPECT_EQ(result.total.count(span), 4u * 2 * 50) << result;
  const Json explanation = json_lines(result.out).back().at("explanations").at(0);
  EXPECT_THAT(explanation.at("verdict").get<std::string>(), testing::HasSubstr(slow));
  EXPECT_THAT(explanation.at("stacks").at(0).at("frames"), testing::Contains("pg_sleep"));
}

TEST_F(PostgreSql, AWaitForARowIsPutDownToTheBackendThatLockedIt) {
  // When the timer that looks for deadlocks goes off, it would end the wait and begin another.
  ask("alter database postgres set deadlock_timeout = '1min'");
  ask("create table stock as select generate_series(1, 2) as id, 0 as sold");
  const std::string sell = "update stock set sold = sold + 1";
  const Argv psql{bin_ + "/psql", "-XAt", "-h", folder_.path(), "-U", "test", "postgres"};
  Process holder(psql);
  holder.send("begin; " + sell + "; select 'holder=' || pg_backend_pid();\n");
  holder.await_out("holder=");
  holder.send("\\echo locked\n");
  const int holder_pid = std::stoi(said(holder.await_out("locked"), "holder"));

  Tracer tracer(words("--span usdt::query__start,usdt::query__done --children --explain") +
                server_.option());
  // There are two, since a switch that the kernel does not report leaves a call unexplained.
  Process first(psql + Argv{"-c", sell + " where id = 1"});
  Process second(psql + Argv{"-c", sell + " where id = 2"});
  while (ask("select count(*) from pg_locks where not granted") != "2") continue;
  client("pgbench -n -t 150 -f " + folder_.write("script", "select sold from stock"));
  std::this_thread::sleep_for(std::chrono::seconds(2));
  holder.send("commit;\n");
  EXPECT_EQ(first.finish().out + second.finish().out, "UPDATE 1\nUPDATE 1\n");

  const Json explanation = json_lines(tracer.stop().out).back().at("explanations").at(0);
  const std::string verdict = explanation.at("verdict");
  EXPECT_EQ(explanation.at("finding"), "slow") << verdict;
  EXPECT_EQ(explanation.at("idle_left_out"), 0);
  EXPECT_THAT(verdict,
              testing::ContainsRegex("XactLockTableWait|WaitOnLock|ProcSleep|LockAcquire"));
  EXPECT_THAT(verdict, testing::HasSubstr(std::to_string(holder_pid)));
  const Json& wait = explanation.at("stacks").at(0);
  EXPECT_THAT(wait.at("frames"), testing::Contains("XactLockTableWait")) << wait;
  EXPECT_EQ(wait.at("waker").value("pid", 0), holder_pid) << wait;
}

TEST_F(PostgreSql, EachStatementOfEachBackendIsCountedOnce) {
  const Argv targets = words("--func :PortalRun --func :ExecutorRun --func :pg_sleep --by pid");
  Tracer whole(targets + server_.option() + Argv{"--children"});
  Tracer master(targets + server_.option());
  client("pgbench -n -c 4 -t 10 -f " + folder_.write("script", "select pg_sleep(0.02);"));
  const auto result = whole.stop();
  EXPECT_EQ(master.stop().total.ledger.entered, 0u);

  const uint64_t statements = calls_like("select pg_sleep%");
  EXPECT_EQ(statements, 40u);
  for (const char* target : {":PortalRun", ":ExecutorRun", ":pg_sleep"})
    EXPECT_EQ(result.total.count(target), statements) << target << result;
  EXPECT_EQ(result.total.rows.size(), 3u * 4);
  for (const auto& row : result.total.rows) EXPECT_GE(row.min_ns, 20 * kMillisecond) << row.target;
}

// Its priority keeps the tests that run beside this one from taking its CPU.
TEST(Redis, ASlowCommandIsNamedAmongQuickOnes) {
  const TempDir folder;
  Server server(
      fmt::format("exec nice -n -20 redis-server --port 0 --unixsocket {0}/socket --dir {0} "
                  "--save '' --enable-debug-command local",
                  folder.path()),
      SIGTERM);
  server.await_out("eady to accept connections");
  const std::string cli = "redis-cli -s " + folder / "socket";
  output_of(cli + " debug populate 200000 && " + cli + " config resetstat");
  std::string script;
  for (int i = 0; i < 1000; ++i) script += i % 50 == 0 ? "keys nobody*\n" : "get key:1\n";

  Tracer tracer(words("--func :call --explain") + server.option());
  output_of(cli + " <" + folder.write("script", script));
  const Json explanation = json_lines(tracer.stop().out).back().at("explanations").at(0);
  const std::string verdict = explanation.at("verdict");
  EXPECT_EQ(explanation.at("cause"), "on_cpu") << verdict;
  EXPECT_THAT(explanation.at("hot_path").at("frames"), testing::Contains("keysCommand")) << verdict;
  EXPECT_THAT(verdict, testing::HasSubstr("keysCommand"));
  EXPECT_THAT(verdict, testing::Not(testing::HasSubstr("getCommand")));

  // The tail is the slower part of the 20 commands that Redis has timed itself.
  const std::string mean_us =
      output_of(cli + " info commandstats | sed -n 's/^cmdstat_keys.*usec_per_call=//p'");
  const Json& tail = explanation.at("tail");
  EXPECT_GT(tail.at("mean_ns"), std::stod(mean_us) * 1000 * 0.9);
  EXPECT_LT(tail.at("mean_ns").get<double>() * tail.at("count").get<double>(),
            std::stod(mean_us) * 1000 * 20 * 1.1 + 100 * kMillisecond);
}

TEST(Nginx, EachRequestOfOldAndNewWorkersIsCountedOnce) {
  const TempDir folder;
  chmod(folder.path().c_str(), 0755);
  folder.write("index.html", "hello");
  folder.write("nginx.conf", fmt::format(R"(
    daemon off; worker_processes 2; pid {0}/pid; error_log stderr notice;
    events {{}}
    http {{
      access_log {0}/access.log; sendfile on;
      client_body_temp_path {0}; proxy_temp_path {0}; fastcgi_temp_path {0};
      uwsgi_temp_path {0}; scgi_temp_path {0};
      server {{ listen unix:{0}/socket; root {0}; }}
    }})",
                                         folder.path()));
  Server server(fmt::format("exec /usr/sbin/nginx -e stderr -c {}/nginx.conf", folder.path()),
                SIGQUIT);
  server.await_err("start worker process ");
  const auto fetch = [&](int count) {
    output_of(
        fmt::format("curl -sSf -H 'Connection: close' --unix-socket {}/socket "
                    "'http://localhost/?[1-{}]'",
                    folder.path(), count));
  };

  Tracer tracer(words("--func :ngx_http_process_request --syscall sendfile --children --strict") +
                server.option());
  fetch(30);
  server.signal(SIGHUP);  // It replaces its workers.
  server.await_err("exited with code 0");
  fetch(20);
  server.stop();
  const auto result = parse_trace(tracer.finish());
  EXPECT_EQ(result.status, 0) << result;
  const uint64_t logged = std::ranges::count(read_file(folder / "access.log"), '\n');
  EXPECT_EQ(logged, 50u);
  EXPECT_EQ(result.total.count(":ngx_http_process_request"), logged);
  EXPECT_EQ(result.total.count("sendfile"), logged);
}

/// A container on an overlay of the image, which runs `script` in sh after a line of input.
class Container : public Process {
 public:
  Container(const TempDir& folder, const std::string& name, const std::string& script)
      : Process(prepare(folder, name, script)) {
    await_out("ready");
    init_ = Json::parse(output_of(fmt::format("runc --root {}/state state readlat-{}",
                                              folder.path(), name)))
                .at("pid")
                .dump();
  }

  const std::string& init() const { return init_; }

 private:
  static Argv prepare(const TempDir& folder, const std::string& name, const std::string& script) {
    const Json config{
        {"ociVersion", "1.0.2"},
        {"root", {{"path", "root"}}},
        {"process",
         {{"args", {"/bin/sh", "-c", "echo ready; read line; " + script}},
          {"env", {"PATH=/bin"}},
          {"cwd", "/"}}},
        {"mounts",
         {{{"destination", "/proc"}, {"type", "proc"}, {"source", "proc"}},
          {{"destination", "/dev"}, {"type", "tmpfs"}, {"source", "tmpfs"}}}},
        {"linux",
         {{"namespaces", {{{"type", "pid"}}, {{"type", "mount"}}, {{"type", "network"}}}}}}};
    folder.write(name + "/config.json", config.dump());
    return {"unshare", "--mount", "--wd", folder / name, "sh", "-ec", R"(
      mkdir upper work root
      mount -t overlay overlay -o lowerdir=../image,upperdir=upper,workdir=work root
      exec runc --root ../state run "readlat-$0")", name};
  }

  std::string init_;
};

TEST(Runc, ContainersOfOneImageAreCountedOnceEach) {
  const TempDir folder;
  output_of("cd " + folder.path() + R"(; mkdir -p image/bin; cp /bin/sh /bin/dd image/bin
    cp --parents $(ldd /bin/dd | grep -o '/[^ ]*') image)");
  const auto job = [](int blocks) {
    return fmt::format("dd if=/dev/zero of=/dev/null count={} status=none; exit", blocks);
  };
  std::deque<Container> containers;
  for (const int blocks : {30, 400, 5000})
    containers.emplace_back(folder, std::to_string(blocks), job(blocks));
  const uint64_t by_strace =
      std::stoull(output_of("strace -f -e write sh -c '" + job(30) + "' 2>&1 | grep -c 'write(1'"));
  EXPECT_EQ(by_strace, 30u);

  // The third container is not chosen.
  Tracer tracer(words("--func libc:write --syscall write --by pid --strict --children -p") +
                Argv{containers[0].init(), containers[1].init()});
  for (auto& container : containers) EXPECT_EQ(container.finish().status, 0);
  const auto result = parse_trace(tracer.finish());
  EXPECT_EQ(result.status, 0) << result;
  for (const char* target : {"libc:write", "write"}) {
    std::multiset<uint64_t> counts;
    for (const auto& [pid, count] : result.total.counts_by(target, "pid")) counts.insert(count);
    EXPECT_EQ(counts, (std::multiset<uint64_t>{by_strace, 400})) << target << result;
  }
}

}  // namespace
}  // namespace readlat::test
