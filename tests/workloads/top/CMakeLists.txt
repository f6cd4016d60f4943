readlat_workload(scenes scenes.c daemons.c victims.c bustle.c ../culprits/common.c)
set_property(TARGET workload_scenes PROPERTY COMPILE_OPTIONS -O1 -g -D_GNU_SOURCE -Wall -Wextra
             -Wno-missing-field-initializers)
set_property(TARGET workload_scenes PROPERTY LINK_OPTIONS -pthread -Wl,-z,now)
