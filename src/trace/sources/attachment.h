#pragma once

#include <map>
#include <tuple>

#include "kernel/probes.h"
#include "trace/spec/request.h"

namespace readlat::trace {

/// One of the tracer's programs, such as &Programs::on_fentry; see skeleton.h.
struct Programs;
using Program = bpf_program* Programs::*;

/// One program at one place. Every kind of target is planned as a list of these.
struct Attachment {
  /// In `pids`: the process of the command, which is not forked yet.
  static constexpr pid_t kCommand = -1;

  Backend backend = Backend::kRawTracepoint;
  Program program = nullptr;
  /// The symbol or the tracepoint, or a user function's path as people know it.
  std::string name;
  /// What the program gets from probe_cookie(): mostly the number of a site.
  std::optional<unsigned> cookie;
  /// The target that cannot be timed without it. Nothing if the whole run needs it.
  std::optional<unsigned> target;
  kernel::Edge edge = kernel::Edge::kEntry;

  /// A kernel function's address, or 0 if that is hidden; a user function's offset in `file`.
  uint64_t address = 0;
  /// The function's id in BTF for fentry, or the tracepoint's number for perf.
  uint64_t id = 0;
  std::string module;
  std::shared_ptr<const userfunc::File> file;
  /// Where in `file` a USDT probe has its semaphore, which the kernel raises while it is attached.
  uint64_t semaphore = 0;
  /// The processes in which to set a uprobe; none for all.
  std::vector<pid_t> pids;

  /// The least size of the link's pool of return probes; 0 where there is none.
  size_t return_pool = 0;
  /// Another attachment may have the same function, of which a kprobe link would keep only one.
  bool needs_own_link = false;

  /// What it means when the kernel skips the program.
  enum class Skip {
    kHidesCall,
    kLosesCall,  // The ledger shows it.
    kHarmless,
    kFirstOfRelay,  // It hides a call unless a later copy of the program sees it.
  };
  Skip skip = Skip::kHidesCall;

  /// It is attached only for one system call, before the run.
  bool once = false;
};

/// What a backend is given to make one link.
struct LinkRequest {
  int program;
  /// The attachment, or the first of those that share the link.
  const Attachment& first;
  /// The addresses and the cookies of them all.
  const kernel::Places& places;
  /// The kernel is to pass the cookie to the program.
  bool passes_cookie;
  pid_t pid;

  std::optional<uint64_t> cookie() const {
    if (!passes_cookie) return std::nullopt;
    return places.cookies.front();
  }
};

struct BackendTraits {
  /// As reports give it.
  const char* name;
  /// One link takes many places.
  bool shares_links = false;
  /// The kernel can pass cookies. Otherwise each cookie takes a copy of the program.
  bool takes_cookies = false;
  /// The kernel counts, for each link, the calls that it could not probe.
  bool counts_misses = false;
  /// What each site that uses it has among its flags.
  unsigned site_flags = 0;
  /// It is set in processes, and so waits until the command is forked.
  bool in_processes = false;
  /// The planner can do something about a refusal: it tries another backend, or a substitute.
  bool has_fallback = false;
  /// "a kprobe on", for a backend that needs the privileges of perf events.
  const char* perf_probe = nullptr;
  /// Fits the program to its first attachment, before it is loaded.
  void (*prepare)(bpf_program* program, const Attachment& first) = nullptr;
  kernel::Attempt (*link)(const LinkRequest& request) = nullptr;
  /// The error for a refusal, where there is no fallback.
  Error (*refusal)(const Attachment& attachment, const std::string& target, int code) = nullptr;
};

const BackendTraits& traits_of(Backend backend);

/// Attaching is the last trial. This says why the kernel refused a backend for a symbol of a
/// module, so that the next plan avoids just that.
using Refusals = std::map<std::tuple<Backend, std::string, std::string>, std::string>;

}  // namespace readlat::trace
