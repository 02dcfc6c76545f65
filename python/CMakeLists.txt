# The extension module, as a user of the installed engine. tools/devtool/backend.py builds and installs that first.
cmake_minimum_required(VERSION 3.29)
project(merganser_python LANGUAGES CXX)

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(merganser REQUIRED CONFIG)
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind REQUIRED CONFIG)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
# A domain of our own keeps other nanobind modules, and their C++ runtime, out of our state.
nanobind_add_module(_native STABLE_ABI NB_SUPPRESS_WARNINGS NB_DOMAIN merganser ${sources})
set_target_properties(_native PROPERTIES UNITY_BUILD ON)
target_compile_options(_native PRIVATE -Wall -Wextra)
target_link_libraries(_native PRIVATE merganser::engine)

install(TARGETS _native LIBRARY DESTINATION merganser)
install(CODE "
  execute_process(
    COMMAND \"${Python_EXECUTABLE}\" -m devtool.bundle \"\${CMAKE_INSTALL_PREFIX}/merganser\" \"${merganser_DIR}/../../..\"
    WORKING_DIRECTORY \"${PROJECT_SOURCE_DIR}/../tools\"
    COMMAND_ERROR_IS_FATAL ANY)")
