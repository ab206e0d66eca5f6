cmake_minimum_required(VERSION 3.21)
set(CMAKE_BUILD_TYPE Release CACHE STRING "")
project(mixer C)

add_executable(mixer main.c mixer.c)

enable_testing()
add_test(NAME mixer COMMAND mixer)
set_tests_properties(mixer PROPERTIES PASS_REGULAR_EXPRESSION "745a1c08")
