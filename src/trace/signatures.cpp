#include "trace/signatures.h"

#include "base/strings.h"
#include "trace/load/machine.h"
#include "trace/names/kernel_functions.h"
#include "trace/names/syscall_names.h"
#include "trace/names/syscall_table.h"
#include "trace/sources/points.h"
#include "trace/spec/target_names.h"

namespace readlat::trace {
namespace {

using VisitSignature = std::function<void(const char* kind, const Signature&)>;

void visit_syscall(Machine& machine, const std::string& word, const VisitSignature& visit) {
  for (const auto& reading : syscall_readings(word)) {
    if (syscall_table().contains(reading))
      return visit("system call", machine.syscall_signature(reading));
  }
}

void visit_functions(Machine& machine, const Request& request, const std::string& text,
                     const VisitSignature& visit) {
  if (userfunc::is_user_spec(text)) {
    for (const auto& function : machine.user_functions(request, text, false).functions) {
      for (const auto& body : function.bodies)
        visit("user function", machine.user_signature(function.name, body, true));
    }
    return;
  }
  const auto wanted = KernelName::parse(text);
  const auto module = wanted.module.empty() ? std::nullopt : machine.module_of(wanted);
  for (const auto& function :
       find_kernel_functions(machine.symbols(), Pattern(wanted.function, false), module)) {
    for (const auto& body : function.bodies)
      visit("kernel function", machine.function_signature(describe_body(function, body)));
  }
}

}  // namespace

void for_each_signature(Request request, const std::string& name, const VisitSignature& visit) {
  Machine machine(request.load);
  size_t meanings = 0;
  const VisitSignature counted = [&](const char* kind, const Signature& signature) {
    ++meanings;
    visit(kind, signature);
  };
  // Of a span, this is the start.
  const auto start = name.substr(0, name.find(','));
  if (const Point point = parse_point(start); point.kind == Point::Kind::kUsdt) {
    std::vector<std::string> unused;
    for (const auto& site : machine.usdt_sites(request, point.name, unused))
      visit("USDT probe", machine.usdt_signature(site));
    return;
  } else if (point.returns || start.starts_with("func:") || start.starts_with("syscall:")) {
    return for_each_signature(request, point.name, [&](const char* kind, const Signature& call) {
      visit(kind, at_edge(call, point.returns, 0));
    });
  }
  const auto tracepoint = start.substr(start.find_last_of(":/") + 1);
  const bool may_be_file = name.find('/') < name.find(':') && name.find(':') != std::string::npos;
  if (!may_be_file && !name.starts_with("lib") && machine.tracepoint(tracepoint))
    counted("tracepoint", machine.tracepoint_signature(tracepoint));
  if (meanings == 0 || tracepoint == name) {
    request.functions = {name};
    std::vector<std::string> unused;
    request = with_names_sorted(request, unused);
    for (const auto& text : request.functions) visit_functions(machine, request, text, counted);
    visit_syscall(machine, request.syscalls.empty() ? name : request.syscalls.front(), counted);
  }
  if (meanings > 0) return;
  throw Error(
      "no kernel function, system call or tracepoint is named '" + name + "'",
      "For a function in user space, write FILE:SYMBOL. readlat list funcs shows the names.");
}

}  // namespace readlat::trace
