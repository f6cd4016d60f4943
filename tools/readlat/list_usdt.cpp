#include <fmt/core.h>

#include <map>
#include <set>

#include "base/console.h"
#include "base/escape.h"
#include "base/strings.h"
#include "commands.h"
#include "common_options.h"
#include "render/text/table.h"
#include "run/output.h"
#include "trace/spec/user_query.h"
#include "trace/values/usdt_signature.h"

namespace readlat::cli {
namespace {

constexpr const char* kListUsdtFooter =
    R"(FILE is a path, or the short name of a program or a library. With -p and no FILE, it lists the
probes of the program and its libraries. NAME is a glob, or part of a name.

A note gives only an argument's size. One of 8 bytes may be an address, which str(arg0) follows.

Examples:
  readlat list usdt /usr/bin/python3
  readlat list usdt libc:mutex
  readlat list usdt -p 1234)";

struct ListedProbe {
  size_t sites = 0;
  /// By argument: what it is at each site.
  std::vector<std::set<std::string>> arguments;
  std::string damage;

  void add(const userfunc::UsdtSite& site) {
    ++sites;
    if (!site.note.damage.empty()) damage = site.note.damage;
    const auto own = trace::usdt_signature(site).arguments;
    arguments.resize(std::max(arguments.size(), own.size()));
    for (size_t i = 0; i < own.size(); ++i) {
      const bool readable =
          own[i].obstacle.empty() && own[i].type->kind != trace::Type::Kind::kFloat;
      arguments[i].insert(readable ? own[i].type->name : "unreadable");
    }
  }

  std::string text() const {
    if (!damage.empty()) return "cannot be probed: " + damage;
    std::vector<std::string> parts;
    parts.reserve(arguments.size());
    for (const auto& types : arguments) {
      parts.push_back(
          fmt::format("{} arg{}", join({types.begin(), types.end()}, " or "), parts.size()));
    }
    return join(parts, ", ");
  }
};

}  // namespace

int list_usdt_command(const Arguments& arguments, const Inherited& /*inherited*/) {
  Parser parser("readlat list usdt [OPTIONS] [FILE[:NAME]]",
                "Lists the USDT probes of a program or a library, with their arguments.",
                kListUsdtFooter);
  trace::Request request;
  Arguments words;
  add_lookup_options(parser, request.tasks);
  parser.rest(words);
  if (!parser.parse(arguments)) return 0;
  std::ranges::for_each(settle_tasks(request.tasks), notice);
  if (words.size() > 1 || (words.empty() && !request.tasks.by_id() && !request.tasks.containers))
    throw usage_error("list usdt takes one FILE, or -p or --container",
                      "Put options first, and a glob in quotes.");

  std::string spec = words.empty() ? "" : words.front();
  if (spec.starts_with("usdt:")) spec.erase(0, spec.find(':') + 1);
  std::vector<std::string> notices;
  const auto sites = userfunc::list_usdt(trace::user_query(request, spec), notices);
  const auto file = escape_name(spec.substr(0, spec.find(':')));
  std::map<std::string, ListedProbe> probes;
  for (const auto& site : sites) {
    probes[fmt::format("usdt:{}:{}:{}", file.empty() ? site.file->path : file,
                       escape_name(site.note.provider), escape_name(site.note.name))]
        .add(site);
  }
  render::Table table({{"probe", render::kLeft}, {"sites"}, {"arguments", render::kLeft}});
  for (const auto& [name, probe] : probes)
    table.add({name, std::to_string(probe.sites), probe.text()});
  std::ranges::for_each(notices, notice);
  Output().write(table.text());
  return 0;
}

}  // namespace readlat::cli
