#include "userfunc/ifunc.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "symbols/mapping.h"
#include "symbols/paths.h"

namespace readlat::userfunc {
namespace {

bool starts_function(const Code& code, uint64_t address) {
  const auto range = code.range_at(address);
  return range && range->start == address;
}

}  // namespace

std::set<uint64_t> implementations_of(Code& code, uint64_t resolver) {
  std::set<uint64_t> found;
  const auto range = code.range_at(resolver);
  const Piece piece = code.decode(range.value_or(Range()));
  if (!piece.complete()) return found;
  for (const auto& one : piece.instructions) {
    // It asks other code, as that of gettimeofday asks the loader for the vDSO's.
    const bool leaves = one.flow == Flow::kJump && !range->contains(one.target);
    if (leaves || (one.flow == Flow::kCall && one.target == 0)) return {};
    if (const auto exported = code.exported(code.slot_name(one.reference))) {
      found.insert(*exported);
    } else if (one.reference != 0 && starts_function(code, one.reference)) {
      found.insert(one.reference);
    }
  }
  return found;
}

std::optional<uint64_t> implementation_in(pid_t pid, Code& code, uint64_t resolver) {
  const auto& image = code.file().image();
  const auto slot = code.choice_slot(resolver);
  const auto offset = image.offset_of(resolver);
  struct stat status{};
  if (!slot || !offset || fstat(image.fd(), &status) != 0) return std::nullopt;
  for (const auto& mapping : symbols::read_mappings(pid)) {
    const uint64_t distance = *offset - mapping.offset;
    if (mapping.inode != status.st_ino || distance >= mapping.end - mapping.start) continue;
    const uint64_t bias = mapping.start + distance - resolver;
    const Fd memory(open(symbols::proc_path(pid, "mem").c_str(), O_RDONLY | O_CLOEXEC));
    uint64_t choice = 0;
    const auto size = pread(memory.get(), &choice, sizeof choice, static_cast<off_t>(bias + *slot));
    // Until the loader has done its work, the slot holds something else.
    const bool plausible = implementations_of(code, resolver).contains(choice - bias);
    if (size == sizeof choice && plausible) return choice - bias;
  }
  return std::nullopt;
}

}  // namespace readlat::userfunc
