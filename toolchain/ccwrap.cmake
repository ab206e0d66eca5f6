# cmake --toolchain "$(ccwrap path cmake)"
# Installed, this file stands in PREFIX/share/ccwrap and the launchers in PREFIX/bin.
get_filename_component(_ccwrap_bin "${CMAKE_CURRENT_LIST_DIR}/../../bin" ABSOLUTE)
find_program(CCWRAP_C_LAUNCHER ccwrap HINTS "${_ccwrap_bin}" NO_CMAKE_FIND_ROOT_PATH REQUIRED)
find_program(CCWRAP_CXX_LAUNCHER ccwrap++ HINTS "${_ccwrap_bin}" NO_CMAKE_FIND_ROOT_PATH REQUIRED)
set(CMAKE_C_COMPILER "${CCWRAP_C_LAUNCHER}")
set(CMAKE_CXX_COMPILER "${CCWRAP_CXX_LAUNCHER}")
# CMake goes by the compiler's name, and could take the archiver of an LLVM that cannot read this clang's bitcode.
foreach(_ccwrap_tool AR RANLIB)
  string(TOLOWER "llvm-${_ccwrap_tool}" _ccwrap_name)
  execute_process(COMMAND "${CCWRAP_C_LAUNCHER}" "-print-prog-name=${_ccwrap_name}"
                  OUTPUT_VARIABLE _ccwrap_path OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(IS_ABSOLUTE "${_ccwrap_path}")
    foreach(_ccwrap_prefix CMAKE CMAKE_C_COMPILER CMAKE_CXX_COMPILER)
      set(${_ccwrap_prefix}_${_ccwrap_tool} "${_ccwrap_path}" CACHE FILEPATH "Of ccwrap's clang")
    endforeach()
  endif()
endforeach()
