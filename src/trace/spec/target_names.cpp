#include "trace/spec/target_names.h"

#include <fmt/core.h>

#include <algorithm>
#include <filesystem>
#include <utility>

#include "base/strings.h"
#include "trace/names/kernel_functions.h"
#include "trace/names/kernel_modules.h"
#include "trace/names/syscall_names.h"
#include "trace/spec/user_query.h"
#include "userfunc/locate.h"
#include "userfunc/match.h"

namespace readlat::trace {
namespace {

constexpr auto kNowhere = std::string::npos;
constexpr std::string_view kFunctionPrefixes[] = {"kprobe", "k",  "kretprobe", "kr",    "fentry",
                                                  "f",      "fr", "fexit",     "kfunc", "kretfunc"};
constexpr std::string_view kTracepointPrefixes[] = {"tracepoint", "t", "rawtracepoint", "rt"};
constexpr std::string_view kSyscallPrefixes[] = {"syscall", "syscalls"};
constexpr std::string_view kUserPrefixes[] = {"uprobe", "u", "uretprobe", "ur"};

template <class Words>
bool is_among(std::string_view word, const Words& words) {
  return std::ranges::find(words, word) != std::end(words);
}

/// "HEAD:REST". The head is empty if there is no such colon.
struct Prefixed {
  explicit Prefixed(const std::string& text) : rest(text) {
    const size_t colon = text.find(':');
    if (!userfunc::is_user_spec(text) || text.compare(colon, 2, "::") == 0) return;
    head = text.substr(0, colon);
    rest = text.substr(colon + 1);
  }

  std::string head;
  std::string rest;
};

template <class Action>
std::optional<Error> error_of(const Action& action) {
  try {
    action();
    return std::nullopt;
  } catch (const Error& error) {
    return error;
  }
}

bool runs_program(const userfunc::Query& query, const std::string& name) {
  namespace fs = std::filesystem;
  if (!query.command.empty()) return fs::path(query.command.front()).filename() == name;
  return std::ranges::any_of(query.pids, [&](pid_t pid) {
    std::error_code gone;
    return fs::read_symlink(fmt::format("/proc/{}/exe", pid), gone).filename() == name;
  });
}

class Sorter {
 public:
  Sorter(Request& request, std::vector<std::string>& notices)
      : request_(request), notices_(notices) {}

  void add_function(const std::string& text) {
    const Prefixed name(text);
    if (text.starts_with("usdt:") && file_error(text, "usdt")) {
      throw usage_error(fmt::format("'{}' is a USDT probe, which takes no time", text),
                        "--span takes two, and times from one to the other.");
    }
    if (!userfunc::is_user_spec(text)) return add_kernel_function(text, "");
    if (!add_unless_user(text, name)) request_.functions.push_back(text);
  }

  /// A span from a call's entry to its own return is timed as that call, by --func or --syscall,
  /// since calls may nest.
  void add_span(Span span) {
    sort_point(span.start);
    sort_point(span.end);
    const auto& [start, end] = span;
    if (start.returns || !end.returns || start.kind != end.kind || start.name != end.name ||
        !request_.span_ids.empty()) {
      request_.spans.push_back(std::move(span));
    } else {
      (start.kind == Point::Kind::kSyscall ? request_.syscalls : request_.functions)
          .push_back(start.name);
    }
  }

  void sort_point(Point& point) {
    if (point.kind != Point::Kind::kFunction) return;
    Request alone = request_;
    alone.functions = alone.syscalls = {};
    Sorter(alone, notices_).add_function(point.name);
    if (!alone.syscalls.empty()) point.kind = Point::Kind::kSyscall;
    if (alone.syscalls.empty() && alone.functions.empty())
      throw usage_error(fmt::format("'{}' is not one point", point.title));
    point.name = alone.syscalls.empty() ? alone.functions.front() : alone.syscalls.front();
  }

 private:
  /// Why `file` is no program or library, if it is none.
  std::optional<Error> file_error(const std::string& spec, const std::string& file) const {
    std::vector<std::string> unused;
    return error_of([&] { userfunc::locate(file, user_query(request_, spec), unused); });
  }

  bool file_has_function(const std::string& spec, const std::string& file) const {
    const auto query = user_query(request_, spec);
    return !file_error(spec, file) && !error_of([&] { userfunc::resolve(query); });
  }

  /// A program can be called "f", and libfuse has the short name of the module fuse. A function
  /// that such a file has goes first, and so does its error if the kernel has no such function.
  bool is_in_file(const std::string& spec, const Prefixed& name) const {
    // A kernel's image is often at hand under this name, and no process runs it.
    if (name.head == "vmlinux" && !runs_program(user_query(request_, spec), name.head))
      return false;
    if (file_error(spec, name.head)) return false;
    if (file_has_function(spec, name.head)) return true;
    if (name.rest.find(':') != kNowhere || is_spelled_as_syscall(name.rest)) return false;
    const bool is_prefix = is_among(name.head, kFunctionPrefixes);
    return !kernel_has(entry_function(name.rest).value_or(name.rest), is_prefix ? "" : name.head);
  }

  bool kernel_has(const std::string& function, const std::string& module) const {
    const auto table = symbols::KernelSymbols::load();
    bool found = false;
    error_of([&] {
      found = !find_kernel_functions(table, Pattern(function, request_.regex),
                                     find_module(table, {function, module}))
                   .empty();
    });
    return found;
  }

  /// False if it is a user function.
  bool add_unless_user(const std::string& text, const Prefixed& name) {
    const auto& head = name.head;
    if (head.empty() || head.find('/') != kNowhere || is_among(head, kUserPrefixes)) return false;
    if (is_among(head, kFunctionPrefixes)) {
      if (is_in_file(text, name)) return false;
      const Prefixed inner(name.rest);
      add_kernel_function(inner.rest, inner.head);
    } else if (is_among(head, kTracepointPrefixes) || is_among(head, kSyscallPrefixes)) {
      const bool is_program = runs_program(user_query(request_, text), head) &&
                              name.rest.find(':') == kNowhere && !is_spelled_as_syscall(name.rest);
      if (is_program || file_has_function(text, head)) return false;
      add_tracepoint(text, name);
    } else if (is_known_module(head) ? !is_in_file(text, name) : is_hidden_module(text, name)) {
      add_kernel_function(name.rest, head);
    } else {
      return false;
    }
    return true;
  }

  /// For a name that sysfs does not list: a module that is built in, or else an error that tells
  /// of both meanings.
  bool is_hidden_module(const std::string& text, const Prefixed& name) const {
    // This spares the commonest user functions a second search.
    if (name.head.starts_with("lib")) return false;
    const auto error = file_error(text, name.head);
    if (!error) return false;
    if (kernel_has(name.rest, name.head)) return true;
    throw Error(error->what(),
                fmt::format("{} No kernel module of that name is loaded either.", error->remedy()),
                error->exit_status());
  }

  void add_tracepoint(const std::string& text, const Prefixed& name) {
    if (std::ranges::count(text, ',') == 1) return add_span(parse_span(text));
    if (!is_among(name.head, kSyscallPrefixes) && !is_spelled_as_syscall(text) &&
        !is_spelled_as_syscall(name.rest)) {
      throw usage_error(fmt::format("'{}' is a tracepoint, which takes no time", text),
                        "--span takes two, and times from one to the other.");
    }
    request_.syscalls.push_back(name.rest);
  }

  void add_kernel_function(const std::string& text, const std::string& module) {
    auto name = KernelName::parse(text);
    if (!module.empty()) name.module = module;
    const auto entry = request_.regex ? std::nullopt : entry_function(name.function);
    if (!entry && !request_.regex && is_spelled_as_syscall(name.function)) {
      request_.syscalls.push_back(name.function);
      return;
    }
    if (entry && *entry != name.function) {
      notices_.push_back(
          fmt::format("{} stands for {}, which is where 64-bit programs enter that system call",
                      name.function, *entry));
      name.function = *entry;
    }
    request_.functions.push_back(name.text());
  }

  Request& request_;
  std::vector<std::string>& notices_;
};

}  // namespace

Request with_names_sorted(Request request, std::vector<std::string>& notices) {
  if (!request.has_targets() && !request.not_syscalls.empty())
    request.syscalls = {request.regex ? "." : "*"};
  const auto functions = std::exchange(request.functions, {});
  const auto spans = std::exchange(request.spans, {});
  Sorter sorter(request, notices);
  for (const auto& text : functions) sorter.add_function(text);
  for (const auto& span : spans) sorter.add_span(span);
  return request;
}

}  // namespace readlat::trace
