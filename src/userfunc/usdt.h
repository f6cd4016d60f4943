#pragma once

#include "userfunc/resolve.h"
#include "userfunc/usdt_notes.h"

/// Turns FILE:NAME or FILE:PROVIDER:NAME into the sites of a USDT probe.
namespace readlat::userfunc {

struct UsdtSite {
  UsdtNote note;
  std::shared_ptr<const File> file;
  std::shared_ptr<symbols::ElfFile> elf;
};

/// Every site of the probes that the query's spec names or matches: at least one, or an error. An
/// empty FILE is the program, or if that has no such probe, its libraries.
std::vector<UsdtSite> find_usdt(const Query& query, std::vector<std::string>& notices);

/// The same for a listing. NAME may be part of a name or be left out, an empty FILE takes in the
/// libraries, and damaged sites are among the results.
std::vector<UsdtSite> list_usdt(const Query& query, std::vector<std::string>& notices);

}  // namespace readlat::userfunc
