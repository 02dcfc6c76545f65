# The engine's own headers and the public ones both declare Batch.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/segment_settings_test.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
