cmake_minimum_required(VERSION 3.20)
project(join_example LANGUAGES CXX)

find_package(merganser 0.1 REQUIRED)
add_executable(join main.cpp)
target_link_libraries(join PRIVATE merganser::engine)
