# cmake --toolchain hexagon.cmake -B build
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR hexagon)
set(CMAKE_C_COMPILER ccwrap)
set(CMAKE_CXX_COMPILER ccwrap++)
set(CMAKE_C_COMPILER_TARGET hexagon-unknown-linux-musl)
set(CMAKE_CXX_COMPILER_TARGET hexagon-unknown-linux-musl)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-hexagon)

# With a C library for the target, set CMAKE_SYSROOT, and drop -ffreestanding, -nostdlib and the last line.
set(CMAKE_C_FLAGS_INIT "-mv67 -G0 -fno-pic -ffreestanding")
set(CMAKE_CXX_FLAGS_INIT "${CMAKE_C_FLAGS_INIT}")
set(CMAKE_EXE_LINKER_FLAGS_INIT "-fuse-ld=lld -static -nostdlib")
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
