# Two versions of one program. The later one has a regression of each kind.
foreach(minor 2 3)
  readlat_workload(shop-1.${minor} shop.c)
  set_property(TARGET workload_shop-1.${minor} PROPERTY COMPILE_OPTIONS -O2 -g -D_GNU_SOURCE -Wall
               -Wextra -DMINOR=${minor} -fno-optimize-sibling-calls)
  set_property(TARGET workload_shop-1.${minor} PROPERTY LINK_OPTIONS -pthread -Wl,-z,now)
endforeach()
