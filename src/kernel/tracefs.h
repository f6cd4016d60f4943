#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// Reads tracefs and debugfs, whether or not they are mounted. Nothing is ever written to them.
namespace readlat::kernel {

/// Nothing if it cannot be read, as in lockdown.
std::optional<std::string> read_debugfs(const std::string& name);

/// The functions that ftrace can hook. Without tracefs they are not known.
class HookableFunctions {
 public:
  HookableFunctions();

  /// True if it is not known. Functions that share a name are told apart from Linux 6.5 on.
  bool may_contain(std::string_view name, uint64_t address) const;

 private:
  /// The address of each hook, or 0 if that is not known.
  std::multimap<std::string, uint64_t, std::less<>> hooks_;
};

/// A tracepoint as perf sees it.
struct TraceEvent {
  uint64_t id = 0;
  /// The first field of its record, such as "void * lock_addr", and its place there.
  std::string first_field;
  unsigned first_offset = 0;
};

/// The text of the file `format` of "GROUP/NAME". It is empty if that cannot be read.
std::string read_event_format(const std::string& name);

/// From such a text: the event's own fields as C declares them, and the event.
std::vector<std::string> trace_event_fields(std::string_view format);
std::optional<TraceEvent> parse_trace_event(std::string_view format);

/// `name` is "GROUP/NAME", or else NAME, which takes a search.
std::optional<TraceEvent> find_trace_event(const std::string& name);

}  // namespace readlat::kernel
