#include "trace/sources/value_keys.h"

#include <fmt/core.h>

#include "base/strings.h"
#include "trace/values/operations.h"

namespace readlat::trace {
namespace {

using MaybeValue = std::optional<BoundValue>;

MaybeValue bind_operation(const Plan& plan, unsigned site, const Signature& signature) {
  const auto& target = plan.target_of(site).label;
  if (plan.sites.at(site).kind == SITE_SYSCALL) return syscall_operation(target.name);
  if (plan.sites.at(site).kind != SITE_REQUEST || !target.name.starts_with("disk"))
    return std::nullopt;
  return disk_operation(signature, plan.request_argument);
}

address_source address_in(const std::string& syscall) {
  if (syscall == "connect") return AS_IN_CONNECT;
  if (syscall == "sendto") return AS_IN_SENDTO;
  if (syscall == "sendmsg") return AS_IN_SENDMSG;
  if (syscall == "recvfrom") return AS_IN_RECVFROM;
  return syscall == "recvmsg" ? AS_IN_RECVMSG : NO_ADDRESS;
}

/// The socket of accept is the new one that it returns.
MaybeValue socket_of_syscall(const std::string& name, const site& place) {
  if (place.io.file_source != FILE_DESCRIPTOR) return std::nullopt;
  const address_source address = address_in(name);
  const bool has_message = address == AS_IN_SENDMSG || address == AS_IN_RECVMSG;
  return BoundValue{.recipe = {.source = static_cast<__u8>(
                                   name.starts_with("accept") ? FROM_RESULT : FROM_ARGUMENTS),
                               .word = name.starts_with("sendfile") ? __u8{0} : place.io.file,
                               .flags = static_cast<__u16>(has_message ? 0 : RECIPE_FITS_COMPAT),
                               .socket = {IN_DESCRIPTOR, static_cast<__u16>(address)}}};
}

MaybeValue socket_in_arguments(const Signature& signature) {
  const std::map<std::string, std::pair<socket_holder, const char*>> holders{
      {"struct sock", {IN_SOCK, ""}},
      {"struct socket", {IN_SOCKET, ""}},
      {"struct file", {IN_FILE, ""}},
      {"struct kiocb", {IN_FILE, "->ki_filp"}}};
  for (size_t i = 0; signature.in_kernel && i < signature.arguments.size(); ++i) {
    const Argument& argument = signature.arguments[i];
    if (argument.type->kind != Type::Kind::kPointer || !argument.obstacle.empty()) continue;
    auto name = argument.type->target()->name;
    if (name.starts_with("const ")) name.erase(0, name.find(' ') + 1);
    const auto found = holders.find(name);
    if (found == holders.end()) continue;
    const auto [holder, field] = found->second;
    auto value =
        bind_expression(parse_expression("peer", fmt::format("arg{}{}", i, field)), signature);
    value.recipe.socket = {static_cast<__u16>(holder), NO_ADDRESS};
    return value;
  }
  return std::nullopt;
}

/// The key port is the socket's own port if it listens, was accepted, or is a UDP socket that was
/// bound to a chosen port. Otherwise it is the peer's. A server that listens with a backlog of 0
/// cannot be told from a client, and so gets its peer's port too.
MaybeValue bind_socket(bool as_peer, const Plan& plan, unsigned site, const Signature& signature) {
  auto value = plan.sites.at(site).kind == SITE_SYSCALL
                   ? socket_of_syscall(plan.target_of(site).label.name, plan.sites.at(site))
                   : socket_in_arguments(signature);
  if (!value) return std::nullopt;
  value->recipe.form = as_peer ? FORM_PEER : FORM_PORT;
  value->format = {.kind = as_peer ? ValueFormat::Kind::kPeer : ValueFormat::Kind::kNumber};
  value->bits = 16;
  return value;
}

/// For a caller, it takes enough frames to get past those of the probe, or of the C library.
/// The caller of a span from a tracepoint or a USDT probe is the function that fired it.
/// A run keeps MAX_CALL_STACKS different stacks, and the calls of further ones go to (other).
MaybeValue bind_stack(bool whole, const Plan& plan, unsigned site) {
  constexpr __u8 kPastProbe = 8, kPastLibrary = 12;
  const Origin& origin = plan.origins.at(site);
  const site_kind kind = origin.kind;
  if (!origin.has_stack || (!whole && plan.target_of(site).label.substitute_for))
    return std::nullopt;
  BoundValue value{
      .recipe = {.source = FROM_ARGUMENTS, .form = FORM_STACK, .stack = {}},
      .format = {.kind = whole ? ValueFormat::Kind::kStack : ValueFormat::Kind::kCaller}};
  auto& stack = value.recipe.stack;
  if (kind == SITE_USER) stack = {.user_frames = 2, .pushed = static_cast<__s16>(origin.pushed)};
  if (kind == SITE_SYSCALL) stack.user_frames = kPastLibrary;
  if (kind == SITE_KERNEL || kind == SITE_SPAN)
    stack.kernel_frames = whole ? __u8{KERNEL_FRAMES} : kPastProbe;
  if (whole) stack.user_frames = USER_FRAMES;
  return value;
}

}  // namespace

BoundValue bind_value_key(const Expression& key, const Plan& plan, unsigned site,
                          const Signature& signature) {
  MaybeValue value;
  const char* remedy =
      "Calls in a thread have one, unless they are a substitute, or start at a function's return.";
  if (key.name == "op") {
    value = bind_operation(plan, site, signature);
    remedy = "--disk has one, as do futex, ioctl, fcntl and other system calls that do many jobs.";
  } else if (is_one_of(key.name, "peer port")) {
    value = bind_socket(key.name == "peer", plan, site, signature);
    remedy =
        "System calls that take a descriptor have one, as do kernel functions that take a socket "
        "or a file.";
  } else {
    value = bind_stack(key.name == "stack", plan, site);
  }
  if (value) return *value;
  throw key.error(key.root_place,
                  fmt::format("{} has no {}", plan.target_of(site).label.name, key.name), remedy);
}

}  // namespace readlat::trace
