# What `cmake --install` gives: the program, and the CMake package with merganser::engine and merganser::rules.
include(CMakePackageConfigHelpers)

# Shared libraries, so that their users need none of our dependencies' headers or CMake files.
add_library(merganser_engine SHARED
  $<TARGET_OBJECTS:merganser_server> $<TARGET_OBJECTS:merganser_client> $<TARGET_OBJECTS:merganser_transport>)
target_link_libraries(merganser_engine PRIVATE merganser_coordinator merganser_catalog OpenSSL::SSL ICU::uc)
target_include_directories(merganser_engine INTERFACE $<INSTALL_INTERFACE:include>)
set_target_properties(merganser_engine PROPERTIES EXPORT_NAME engine OUTPUT_NAME merganser)

add_library(merganser_rules SHARED $<TARGET_OBJECTS:merganser_adapt>)
target_link_libraries(merganser_rules PRIVATE xxhash::xxhash)
set_target_properties(merganser_rules PROPERTIES EXPORT_NAME rules)

foreach(library merganser_engine merganser_rules)
  set_target_properties(${library} PROPERTIES
    LINKER_LANGUAGE CXX
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
  target_compile_features(${library} INTERFACE cxx_std_20)
  target_include_directories(${library} INTERFACE $<INSTALL_INTERFACE:include/merganser/parts>)
  target_link_options(${library} PRIVATE LINKER:--no-undefined)
endforeach()

set(installed merganser merganser_engine merganser_rules merganser_mpi)
add_custom_target(installable DEPENDS ${installed})
set_target_properties(${installed} PROPERTIES INSTALL_RPATH "${CMAKE_BUILD_RPATH}")

install(TARGETS merganser RUNTIME DESTINATION bin)
install(TARGETS merganser_mpi LIBRARY DESTINATION lib)
install(TARGETS merganser_engine merganser_rules EXPORT merganser LIBRARY DESTINATION lib)
install(DIRECTORY include/merganser DESTINATION include)
install(DIRECTORY src/adapt DESTINATION include/merganser/parts FILES_MATCHING PATTERN "*.h" PATTERN decision EXCLUDE)
install(FILES src/base/attempt.h src/base/wire.h DESTINATION include/merganser/parts/base)
install(FILES src/client/attempts.h DESTINATION include/merganser/parts/client)
install(FILES src/transport/transport.h src/transport/mailbox.h DESTINATION include/merganser/parts/transport)

install(EXPORT merganser NAMESPACE merganser:: FILE merganser-config.cmake DESTINATION lib/cmake/merganser)
write_basic_package_version_file(merganser-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/merganser-config-version.cmake DESTINATION lib/cmake/merganser)
