cmake_minimum_required(VERSION 3.20)
project(rules_example LANGUAGES CXX)

find_package(merganser 0.1 REQUIRED)
add_executable(second-opinion main.cpp)
target_link_libraries(second-opinion PRIVATE merganser::rules)
