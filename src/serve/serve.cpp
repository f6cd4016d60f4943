#include "serve/serve.h"

#include <fmt/core.h>

#include <array>
#include <mutex>

#include "base/console.h"
#include "containers/watch.h"
#include "model/merge.h"
#include "serve/endpoint.h"
#include "serve/privileges.h"
#include "trace/advice.h"
#include "trace/tracer.h"

namespace readlat::serve {
namespace {

Families read_metrics(trace::Tracer& tracer) {
  auto report = tracer.snapshot();
  tracer.add_details(report);
  for (const auto& text : tracer.take_news()) notice(text);
  return to_metrics(report);
}

void announce(const trace::Tracer& tracer, const Address& address, const std::string& privileges) {
  for (const auto& text : tracer.notices()) notice(text);
  if (!address.is_loopback()) {
    notice("whoever can reach this address can read the metrics, with the names in their labels");
  }
  std::vector<std::string> names;
  for (const auto& target : tracer.targets()) names.push_back(target.name);
  say(fmt::format("Tracing {} in {}. Serving http://{}/metrics {}.", model::list_briefly(names),
                  describe_tasks(tracer.request().tasks), address.text(), privileges));
}

std::string drop_privileges_for(const trace::Request& request,
                                const std::optional<Account>& account, bool has_command) {
  const bool names_containers = request.tasks.containers || request.keyed_by_container();
  // The watch's thread would keep its privileges, so a new one takes over.
  const auto watch = names_containers ? containers::Watch::shared() : nullptr;
  if (watch) watch->pause();
  auto left = drop_privileges(account, {has_command, names_containers});
  if (watch) watch->resume();
  return left;
}

}  // namespace

int serve(const Options& options, const Inherited& inherited) {
  const auto address = Address::parse(options.listen);
  const auto account = choose_account(options.user);
  const auto& request = options.request;

  std::optional<trace::Tracer> owner;
  auto& tracer = owner.emplace(request);
  Run run(request.tasks, options.timing, inherited,
          {.before_exec = [&tracer](pid_t pid) { tracer.admit_command(pid); }});
  run.watch_descendants([&tracer] { return tracer.any_chosen_alive(); });
  tracer.start(run.command_pid());
  const auto privileges = drop_privileges_for(request, account, run.command_pid().has_value());
  {
    std::mutex in_use;  // The endpoint has a thread of its own.
    const Endpoint endpoint(address, [&] {
      const std::scoped_lock lock(in_use);
      return read_metrics(tracer);
    });
    announce(tracer, endpoint.address(), privileges);
    run.start();
    const std::array events{tracer.events_fd()};
    while (run.wait(events) != Run::Event::kEnd) {
      const std::scoped_lock lock(in_use);
      tracer.take_slow_calls();  // For the stacks.
    }
  }
  const auto total = tracer.stop();
  const auto notices = tracer.closing_notices(total);
  owner.reset();
  for (const auto& text : trace::warnings_for(total, request)) warn(text);
  for (const auto& text : notices) notice(text);
  const int status = run.finish();
  if (const auto failure = trace::strict_failure(total); failure && request.strict) {
    throw Error("--strict: " + *failure);
  }
  return status;
}

}  // namespace readlat::serve
