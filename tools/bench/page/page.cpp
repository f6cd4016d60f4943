// bench_page dense|sparse: writes the page of 1,000 rows and 600 intervals, and says on stderr what
// that took.
#include <sys/resource.h>

#include <iostream>

#include "unit/html/many_rows.h"

int main(int argc, char** argv) {
  using namespace readlat::test;
  const std::string_view shape = argc == 2 ? argv[1] : "";
  if (shape != "dense" && shape != "sparse") {
    std::cerr << "usage: bench_page dense|sparse\n";
    return 2;
  }
  const auto page = page_of_many_rows(shape == "dense" ? kDenseRows : kSparseRows);
  std::cout << page;
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::cerr << shape << ": " << page.size() << " bytes, made in " << usage.ru_maxrss / 1024
            << " MiB and " << usage.ru_utime.tv_sec * 1000 + usage.ru_utime.tv_usec / 1000
            << " ms of CPU time\n";
}
