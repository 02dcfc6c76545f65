# Asio takes long to compile, and only this file needs it.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/wire/socket.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
