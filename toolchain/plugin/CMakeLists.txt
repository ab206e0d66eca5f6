# Builds the plugin file by file, for work on it. ccwrap itself builds it as one unit, and needs no CMake.
#
#   cmake -S toolchain/plugin -B build/plugin -G Ninja -DCMAKE_CXX_COMPILER=clang++-19 \
#         -DLLVM_DIR="$(llvm-config-19 --cmakedir)"
#   cmake --build build/plugin --target check
#
# Build outside this folder, since ccwrap takes every .cpp file under it for a source.
cmake_minimum_required(VERSION 3.20)
project(ccwrap-plugin LANGUAGES C CXX) # LLVM's package tries its dependencies in C

find_package(LLVM REQUIRED CONFIG)
if(LLVM_VERSION_MAJOR LESS 19)
  message(FATAL_ERROR "The plugin needs LLVM 19 or later, and ${LLVM_DIR} has ${LLVM_PACKAGE_VERSION}. Set LLVM_DIR.")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_library(ccwrap MODULE ${sources}) # LLVM's symbols come from the program that loads it
set_target_properties(ccwrap PROPERTIES
  PREFIX ""
  CXX_STANDARD 17
  CXX_STANDARD_REQUIRED ON
  CXX_EXTENSIONS OFF
  VISIBILITY_INLINES_HIDDEN ON
  EXPORT_COMPILE_COMMANDS ON)
target_include_directories(ccwrap PRIVATE .)
target_include_directories(ccwrap SYSTEM PRIVATE ${LLVM_INCLUDE_DIRS})
# Assertions stay on in every build type. Core/LatePasses.h says why access control is off.
target_compile_options(ccwrap PRIVATE -fno-rtti -fno-exceptions -fno-access-control -UNDEBUG)
target_link_options(ccwrap PRIVATE LINKER:-Bsymbolic-functions)

find_program(LIT NAMES lit llvm-lit HINTS ${LLVM_TOOLS_BINARY_DIR} DOC "LLVM's test runner")
if(LIT)
  add_custom_target(check
    COMMAND ${LIT} -sv ${PROJECT_SOURCE_DIR}/test --param plugin=$<TARGET_FILE:ccwrap>
            --param llvm_bin=${LLVM_TOOLS_BINARY_DIR} --param output=${PROJECT_BINARY_DIR}/test
    DEPENDS ccwrap
    USES_TERMINAL VERBATIM)
else()
  message(WARNING "There is no target `check`, since lit was not found. Run `pip install lit`, or set LIT.")
endif()
