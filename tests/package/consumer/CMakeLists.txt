cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

find_package(bsp REQUIRED)
add_executable(shift shift.cpp)
target_link_libraries(shift PRIVATE bsp::bsp)
