#include "trace/read/value_names.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/un.h>

#include <array>
#include <thread>

#include "base/bytes.h"
#include "base/escape.h"
#include "base/units.h"
#include "trace/read/stack_names.h"
#include "trace/sources/skeleton.h"

namespace readlat::trace {
namespace {

model::KeyValue number_name(const ValueFormat& format, uint64_t word) {
  const auto number = static_cast<int64_t>(word);
  const auto named = std::ranges::find(format.names, number, &Enumerator::value);
  if (named != format.names.end()) return named->name;
  if (!format.unnamed.empty()) return fmt::format(fmt::runtime(format.unnamed), word);
  return format.is_signed ? model::KeyValue(number) : model::unsigned_key(word);
}

/// No string can pass for one that could not be read, or for one that was cut.
std::string string_name(std::string_view bytes) {
  auto name = escape_name(bytes.substr(0, MAX_STRING));
  if (name == kUnreadable) name.replace(0, 1, "\\x28");
  return bytes.size() > MAX_STRING ? name + "..." : name;
}

std::string ip_name(int family, const void* address) {
  std::array<char, INET6_ADDRSTRLEN> text{};
  return inet_ntop(family, address, text.data(), text.size());
}

std::string peer_name(const text_record& record) {
  const auto family = load_unaligned<sa_family_t>(record.text);
  if (family == AF_UNIX) {
    const auto path = std::string_view(record.text, record.length).substr(sizeof family);
    if (path.empty()) return "(unnamed Unix socket)";
    return path[0] == '\0' ? '@' + escape_name(path.substr(1)) : escape_name(path);
  }
  if (family == AF_INET) {
    const auto address = load_unaligned<sockaddr_in>(record.text);
    return fmt::format("{}:{}", ip_name(AF_INET, &address.sin_addr), ntohs(address.sin_port));
  }
  if (family != AF_INET6)
    return family == AF_NETLINK ? "(netlink)" : fmt::format("(address family {})", family);
  const auto address = load_unaligned<sockaddr_in6>(record.text);
  const in6_addr& host = address.sin6_addr;
  return fmt::format("{}:{}",
                     IN6_IS_ADDR_V4MAPPED(&host) ? ip_name(AF_INET, &host.s6_addr32[3])
                                                 : '[' + ip_name(AF_INET6, &host) + ']',
                     ntohs(address.sin6_port));
}

}  // namespace

std::string log2_name(uint64_t bucket) {
  if (bucket == 0) return "(..., 0)";
  const uint64_t bits = bucket - 1;
  if (bits < 2) return fmt::format("[{}]", bits);
  return fmt::format("[{}, {})", format_power_of_two(1ULL << (bits - 1)),
                     bits < 64 ? format_power_of_two(1ULL << bits) : "...");
}

ValueNames::ValueNames(const Plan& plan, const Engine& engine)
    : plan_(plan), texts_{engine.map_fd(&Maps::texts), engine.map_fd(&Maps::kept_texts)} {
  if (plan.has(CALL_STACKS)) stacks_.emplace(engine.map_fd(&Maps::unwind_rules));
}

void ValueNames::read_kernel_symbols() {
  if (plan_.has(VALUES) && (plan_.has_site(SITE_KERNEL) || plan_.has_site(SITE_SPAN)))
    kernel_.table();
}

model::KeyValue ValueNames::text_name(const ValueFormat& format, uint64_t id) const {
  const auto record = texts_.find(id);
  if (!record) return fmt::format("(forgotten text {:x})", id & 0xffffffff);
  if (format.kind == ValueFormat::Kind::kPeer) return peer_name(*record);
  return string_name({record->text, record->length});
}

std::optional<std::string> ValueNames::peer(uint64_t id) const {
  const auto record = texts_.find(id);
  return record ? std::optional(peer_name(*record)) : std::nullopt;
}

model::KeyValue ValueNames::name_in_stack(const ValueFormat& format, uint64_t id) {
  // Another CPU can use an id while the first is still sending its stack.
  using namespace std::chrono_literals;
  for (auto pause = 0ms; stacks_.value().find(id) == nullptr && pause < 50ms; pause += 5ms) {
    std::this_thread::sleep_for(pause);
    drain_();
  }
  const auto* stack = stacks_.value().find(id);
  if (stack == nullptr) return kUnreadable;
  if (format.kind == ValueFormat::Kind::kSymbol) return symbol_name(*stack);
  if (format.kind == ValueFormat::Kind::kStack) return stack_name(*stack, plan_, kernel_);
  return caller_name(*stack, plan_, kernel_).value_or(kUnreadable);
}

model::KeyValue ValueNames::name(unsigned index, unsigned target, uint64_t word) {
  using enum ValueFormat::Kind;
  const auto& format = plan_.values.values.at(index).formats.at(target);
  if (word == VALUE_UNREADABLE) return kUnreadable;
  if (!format || is_special(word) != 0) return {};
  switch (format->kind) {
    case kNumber:
      return number_name(*format, word);
    case kHex:
      return fmt::format("{:#x}", word);
    case kLog2:
      return log2_name(word);
    case kString:
    case kPeer:
      return text_name(*format, word);
    case kKernelSymbol:
      return symbol_name(word, kernel_);
    case kSymbol:
    case kCaller:
    case kStack:
      return name_in_stack(*format, word);
  }
  return {};
}

}  // namespace readlat::trace
