#include "trace/load/copies.h"

#include <set>

namespace readlat::trace {

bool ProgramCopies::passes_cookie(const Attachment& attachment) const {
  return plan_.has(ATTACH_COOKIES) && traits_of(attachment.backend).takes_cookies;
}

std::optional<ProgramCopies::Id> ProgramCopies::copy_for(const Attachment& attachment) const {
  const Id id{engine_.program(attachment.program), attachment.cookie.value_or(0)};
  if (passes_cookie(attachment) || engine_.programs().at(id.first) == id.second)
    return std::nullopt;
  return id;
}

size_t ProgramCopies::count() const {
  std::set<Id> ids;
  for (const auto& attachment : plan_.attachments) {
    if (const auto id = copy_for(attachment)) ids.insert(*id);
  }
  return ids.size();
}

std::vector<std::jthread> ProgramCopies::load(const std::vector<const Attachment*>& attachments) {
  queue_.clear();
  next_ = 0;
  for (const auto* attachment : attachments) {
    const auto id = copy_for(*attachment);
    if (!id || copies_.contains(*id)) continue;
    kernel::BtfFunction function;
    if (bpf_program__type(id->first) == BPF_PROG_TYPE_TRACING)
      function = {static_cast<uint32_t>(attachment->id), modules_.fd(attachment->module)};
    auto& task = queue_.emplace_back([id, function] {
      return kernel::load_copy(id->first, PATCH_COOKIE, id->second, function);
    });
    copies_[*id] = task.get_future().share();
  }
  // Few enough to leave a large server's CPUs to its work.
  constexpr size_t kMaxThreads = 4;
  std::vector<std::jthread> threads(std::min(
      {queue_.size(), kMaxThreads, std::max<size_t>(std::thread::hardware_concurrency(), 1)}));
  for (auto& thread : threads) {
    thread = std::jthread([this](const std::stop_token& stop) {
      for (size_t i = next_++; i < queue_.size() && !stop.stop_requested(); i = next_++)
        queue_[i]();
    });
  }
  return threads;
}

int ProgramCopies::program_for(const Attachment& attachment) const {
  const auto id = copy_for(attachment);
  if (!id) return bpf_program__fd(engine_.program(attachment.program));
  const kernel::Attempt& loaded = copies_.at(*id).get();
  if (!loaded) throw kernel::load_error(bpf_program__name(id->first), loaded.error);
  return loaded.fd.get();
}

}  // namespace readlat::trace
