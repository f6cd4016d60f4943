readlat_workload(manual_app app.cpp)
set_target_properties(workload_manual_app PROPERTIES LINK_OPTIONS -pthread
                      COMPILE_OPTIONS "-Wall;-Wextra;-O1;-g;-fno-omit-frame-pointer")
