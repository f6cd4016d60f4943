#include "userfunc/resolve.h"

#include <elf.h>
#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "base/error.h"
#include "base/escape.h"
#include "base/strings.h"
#include "symbols/suffix.h"
#include "userfunc/address.h"
#include "userfunc/advice.h"
#include "userfunc/entries.h"
#include "userfunc/go_body.h"
#include "userfunc/go_names.h"
#include "userfunc/go_runtime.h"
#include "userfunc/sharers.h"

namespace readlat::userfunc {
namespace {

Spec parse_spec(const std::string& text) {
  auto spec = split_spec(text);
  if (!spec) throw usage_error(fmt::format("'{}' is not FILE:SYMBOL", escape_name(text)));
  return *std::move(spec);
}

void require_traceable(const Located& target, const Query& query) {
  require_native(target);
  if (const auto& problem = target.elf->go_problem(); !problem.empty()) {
    throw Error(fmt::format("{} is a Go program whose function table cannot be read: {}",
                            target.file->path, problem),
                "Build it with Go 1.18 or later, or time its system calls with --syscall.");
  }
  if (target.elf->go_table() != nullptr && query.returns == Returns::kTrampoline) {
    throw Error(fmt::format("{} is a Go program: Go moves stacks, so the trampoline would crash it",
                            target.file->path),
                "Leave out --returns trampoline.");
  }
}

/// What a SYMBOL stands for in one file. A Go program can have C functions too.
struct Found {
  Matches native;
  GoMatches go;
};

/// Go's functions are known by their table. One is taken from `native` only if the user gave its
/// address, or its very symbol.
Found sort_by_language(const symbols::GoTable& table, Matches native, GoMatches go,
                       bool by_address) {
  const bool named_in_go = !go.family && !go.rows.empty();
  for (auto& [name, symbols] : native.rows) {
    std::erase_if(symbols, [&, &row = name](const symbols::Symbol* symbol) {
      const auto* function = table.at(symbol->address);
      if (function != nullptr && function->address == symbol->address && !native.family &&
          !named_in_go && (by_address || symbol->name == row)) {
        go = {.rows = {{row, {function}}}};
      }
      // The linker marks the bounds of the code with symbols that look like functions.
      return function != nullptr || symbol->name.starts_with("runtime.") ||
             symbol->name.starts_with("go:") || symbol->name.starts_with("go.");
    });
  }
  std::erase_if(native.rows, [](const auto& row) { return row.second.empty(); });
  return {std::move(native), std::move(go)};
}

Found find_functions(symbols::ElfFile& file, const std::string& symbol, Syntax syntax) {
  Matches native = match(file.symbols(), symbol, syntax);
  const auto* table = file.go_table();
  if (table == nullptr) return {std::move(native)};
  return sort_by_language(*table, std::move(native), match_go(*table, symbol, syntax), false);
}

/// `function` must outlive the result.
Found find_by_address(symbols::ElfFile& file, const std::string& row,
                      const symbols::Symbol& function) {
  Matches native{.rows = {{row, {&function}}}};
  const auto* table = file.go_table();
  return table != nullptr ? sort_by_language(*table, std::move(native), {}, true)
                          : Found{std::move(native)};
}

/// One address is one function only in copies of one build.
void require_one_build(const std::vector<Located>& targets, const Query& query) {
  const auto& id = targets[0].elf->image().build_id();
  for (const auto& other : std::span(targets).subspan(1)) {
    if (!id.empty() && other.elf->image().build_id() == id) continue;
    throw Error(fmt::format("'{}' is an address in different files: {} and {}",
                            escape_name(query.spec), targets[0].file->path, other.file->path),
                "Name one of them by its path, or trace one process.");
  }
}

/// Aliases count once.
size_t count_functions(const Matches& matches) {
  std::set<uint64_t> addresses;
  for (const auto& [name, symbols] : matches.rows) addresses.insert(symbols[0]->address);
  return addresses.size();
}

/// The order in which rows claim code: of several aliases, the one that people know comes first.
std::vector<std::string> claiming_order(const Matches& matches) {
  std::vector<std::string> names;
  names.reserve(matches.rows.size());
  for (const auto& [name, symbols] : matches.rows) names.push_back(name);
  std::ranges::stable_sort(names, {}, [&](const std::string& name) {
    const auto* symbol = matches.rows.at(name)[0];
    return std::tuple(symbol->binding == STB_LOCAL, name.find_first_not_of('_'),
                      symbol->old_version, symbol);
  });
  return names;
}

/// Gathers the functions of each file, and one notice for all those that share a reason.
class Resolver {
 public:
  Resolver(const Query& query, const Spec& spec, const Providers& providers)
      : query_(query), spec_(spec), providers_(providers) {}

  void add(const Located& target, const Matches& matches) {
    const Hazards hazards = find_hazards(target, query_);
    several_stacks_ |= !hazards.switching.empty();
    // A command inherits readlat's processor and environment, so its IFUNCs pick as readlat's did.
    std::vector<pid_t> example_pids;
    if (hazards.processes_known)
      example_pids = query_.pids.empty() ? std::vector{getpid()} : target.pids;
    Code code(*target.elf);
    CallGraph graph(code);
    // C can call back into Go, and a panic there unwinds its frames.
    const bool in_go = target.elf->go_table() != nullptr;
    const bool is_forced = in_go && query_.returns != Returns::kNone;
    BodyPlanner planner(code, graph, hazards, is_forced ? Returns::kInstructions : query_.returns);
    Sharers sharers(code);
    std::set<uint64_t> claimed;
    for (const auto& name : claiming_order(matches)) {
      const auto row = escape_name(spec_.file + ":" + name);
      const auto& symbols = matches.rows.at(name);
      auto [entries, remarks] = find_entries(code, graph, name, symbols, example_pids);
      if (entries.empty()) {
        refuse(row, {.refusal = "its code is picked at run time, from the vDSO or another file",
                     .remedy = "Trace its caller."});
      }
      std::erase_if(entries, [&](const Entry& one) { return !claimed.insert(one.address).second; });
      if (auto others = sharers.of(symbols, entries); !others.empty()) {
        std::ranges::sort(others);
        remarks.push_back(
            fmt::format("shares its code with {}, whose calls count too", name_some(others)));
      }
      for (const auto& entry : entries) {
        BodyPlan plan = planner.plan(entry);
        if (in_go) plan.remedy = "Trace its caller.";
        add_body(row, target, entry, std::move(plan));
      }
      if (entries.empty() || !functions_.contains(row)) continue;
      for (const auto& remark : remarks) add_notice(row + " " + escape_name(remark));
      check_binding(row, symbols, matches.family);
    }
  }

  void add_go(const Located& target, const GoMatches& matches) {
    Code code(*target.elf);
    auto found = find_go_runtime(code);
    if (!found) {
      throw Error(fmt::format("cannot find where the Go runtime of {} recovers from a panic",
                              target.file->path),
                  "Plug-ins and programs built with -linkshared cannot be traced.");
    }
    const auto runtime = std::make_shared<const GoRuntime>(*std::move(found));
    for (const auto& [name, functions] : matches.rows) {
      const auto row = escape_name(spec_.file + ":" + name);
      for (const auto* function : functions) {
        BodyPlan plan = plan_go_body(code, *function, query_.returns);
        plan.body.go = runtime;
        if (function->is_wrapper) {
          plan.notices.emplace_back(
              "this is a wrapper that the compiler made, so direct calls do not pass it");
        }
        add_body(row, target, {function->address}, std::move(plan));
      }
    }
    note_inlining(matches);
  }

  void finish(Resolution& result) && {
    if (functions_.empty()) throw Error(*first_refusal_);
    const auto& absence = providers_.not_loaded();
    for (auto& [name, bodies] : functions_) {
      result.functions.push_back(
          {name, std::move(bodies), absence ? absence->reason : reasons_[name]});
    }
    if (absence && absence->certain) result.notices.push_back(describe(*absence));
    result.several_stacks = several_stacks_;
    std::ranges::move(notices_, std::back_inserter(result.notices));
    for (const auto& [reason, rows] : refusals_) {
      std::set<std::string> names;
      for (const auto& row : rows)
        names.insert(functions_.contains(row) ? "one form of " + row : row);
      result.notices.push_back(
          fmt::format("left out {}: {}", join_words({names.begin(), names.end()}), reason));
    }
    for (const auto& [text, rows] : shared_notices_) {
      result.notices.push_back(fmt::format("{}: {}", name_few(rows), text));
    }
  }

 private:
  /// Copies of one file in several containers give the same notices.
  void add_notice(std::string text) {
    if (std::ranges::count(notices_, text) == 0) notices_.push_back(std::move(text));
  }

  std::string describe(const Bypass& absence) const {
    if (!absence.provider) return absence.reason + "; there are no calls until that happens";
    const bool has_it = query_.regex || is_glob(spec_.symbol) || providers_.find(spec_.symbol);
    if (!has_it) return absence.reason + "; it has no symbol of that name itself";
    return fmt::format("{}; use {}", absence.reason, quoted_spec(*absence.provider, spec_.symbol));
  }

  void note_inlining(const GoMatches& matches) {
    for (const auto& [name, hosts] : matches.inlined) {
      const auto row = escape_name(spec_.file + ":" + name);
      if (!matches.rows.contains(name)) {
        shared_notices_["inlined everywhere, and so left out"].insert(row);
      } else if (functions_.contains(row) && matches.family) {
        shared_notices_["also inlined in places, where calls are not counted"].insert(row);
      } else if (functions_.contains(row)) {
        add_notice(fmt::format("{} is also inlined into {}, where its calls are not counted", row,
                               escape_name(name_few(hosts))));
      }
    }
  }

  void check_binding(const std::string& row, const std::vector<const symbols::Symbol*>& symbols,
                     bool family) {
    for (const auto* symbol : symbols) {
      const auto bypass =
          symbol->binding == STB_LOCAL ? std::nullopt : providers_.overridden(symbol->name);
      if (!bypass) continue;
      reasons_[row] = bypass->reason;
      if (family) {
        shared_notices_["the program takes a function of that name from another file"].insert(row);
      } else {
        add_notice(fmt::format("{}, so {} sees only the calls that are passed on; use {}",
                               bypass->reason, row, quoted_spec(*bypass->provider, spec_.symbol)));
      }
      return;
    }
  }

  void refuse(const std::string& row, const BodyPlan& plan) {
    if (!first_refusal_) {
      first_refusal_.emplace(fmt::format("cannot trace {}: {}", row, plan.refusal), plan.remedy);
    }
    refusals_[plan.refusal].insert(row);
  }

  void add_body(const std::string& row, const Located& target, const Entry& entry, BodyPlan plan) {
    if (!plan.refusal.empty()) return refuse(row, plan);
    for (const auto& text : plan.notices) shared_notices_[text].insert(row);
    several_stacks_ |= plan.switches;
    plan.body.file = target.file;
    plan.body.elf = target.elf;
    plan.body.address = entry.address;
    plan.body.is_original =
        symbols::parse_symbol(entry.symbol).variant <= symbols::Variant::kRenamed;
    functions_[row].push_back(std::move(plan.body));
  }

  const Query& query_;
  const Spec& spec_;
  const Providers& providers_;
  std::map<std::string, std::vector<Body>> functions_;
  std::map<std::string, std::string> reasons_;
  bool several_stacks_ = false;
  std::vector<std::string> notices_;
  /// From a text to the rows that it is about.
  std::map<std::string, std::set<std::string>> refusals_, shared_notices_;
  std::optional<Error> first_refusal_;
};

}  // namespace

bool is_user_spec(std::string_view spec) {
  return split_spec(spec).has_value();
}

Resolution resolve(const Query& query) {
  const Spec spec = parse_spec(query.spec);
  if (spec.symbol.empty()) {
    throw usage_error(fmt::format("'{}' names no function", escape_name(query.spec)),
                      "Put one after the colon, as in libc:malloc.");
  }
  Resolution result;
  const auto targets = locate(spec.file, query, result.notices);
  const Providers providers(query, targets);
  Resolver resolver(query, spec, providers);
  const auto address = parse_address(spec.symbol);
  if (address) require_one_build(targets, query);
  bool found = false;
  std::optional<Error> inlined;
  for (const auto& target : targets) {
    require_traceable(target, query);
    const auto unnamed = address ? function_at(target, *address, spec.symbol) : symbols::Symbol();
    const auto syntax = query.regex ? Syntax::kRegex : Syntax::kNameOrGlob;
    const auto [native, go] = address ? find_by_address(*target.elf, spec.symbol, unnamed)
                                      : find_functions(*target.elf, spec.symbol, syntax);
    if (const size_t count = count_functions(native) + go.rows.size();
        count > query.max_functions) {
      throw Error(fmt::format("'{}' matches {} functions, and the limit is {}",
                              escape_controls(query.spec), count, query.max_functions),
                  "Narrow the pattern. See " + list_command(query, spec, target, spec.symbol));
    }
    if (!native.rows.empty()) resolver.add(target, native);
    if (!go.rows.empty()) resolver.add_go(target, go);
    found |= !native.rows.empty() || !go.rows.empty();
    if (!go.inlined.empty()) inlined = only_inlined(spec, target, go);
  }
  if (!found && inlined) throw Error(*inlined);
  if (!found) throw nothing_matches(query, spec, targets[0], providers);
  for (const auto& target : targets) {
    for (const auto& note : target.elf->take_notes()) result.notices.push_back(escape_name(note));
  }
  std::move(resolver).finish(result);
  return result;
}

std::optional<std::string> find_provider(const std::string& symbol, const Query& query) {
  if (auto provider = Providers(query, {}).find(symbol)) return provider;
  for (const auto& path : Loader(Environment::own(), nullptr).find_installed("libc")) {
    if (!find_named(symbols::ElfFile::open(path)->symbols(), symbol).empty()) return "libc";
  }
  return std::nullopt;
}

std::vector<std::string> list_functions(const Query& query) {
  const Spec spec = parse_spec(query.spec);
  std::vector<std::string> notices;
  std::set<std::string> names;
  for (const auto& target : locate(spec.file, query, notices)) {
    const auto syntax = query.regex ? Syntax::kRegex : Syntax::kListing;
    const auto [native, go] = find_functions(*target.elf, spec.symbol, syntax);
    for (const auto& row : native.rows) names.insert(escape_name(spec.file + ":" + row.first));
    for (const auto& row : go.rows) names.insert(escape_name(spec.file + ":" + row.first));
  }
  return {names.begin(), names.end()};
}

}  // namespace readlat::userfunc
