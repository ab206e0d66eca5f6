# cmake --toolchain "$(ccwrap path cmake)"
# Installed, this file stands in PREFIX/share/ccwrap and the launchers in PREFIX/bin.
get_filename_component(_ccwrap_bin "${CMAKE_CURRENT_LIST_DIR}/../../bin" ABSOLUTE)
find_program(CCWRAP_C_LAUNCHER ccwrap HINTS "${_ccwrap_bin}" NO_CMAKE_FIND_ROOT_PATH REQUIRED)
find_program(CCWRAP_CXX_LAUNCHER ccwrap++ HINTS "${_ccwrap_bin}" NO_CMAKE_FIND_ROOT_PATH REQUIRED)
set(CMAKE_C_COMPILER "${CCWRAP_C_LAUNCHER}")
set(CMAKE_CXX_COMPILER "${CCWRAP_CXX_LAUNCHER}")
