# At -Og, GCC cannot inline what xxHash forces it to.
target_compile_definitions(merganser_keys PRIVATE $<$<CONFIG:Sanitize>:XXH_NO_INLINE_HINTS=1>)
# Highway includes this file once for each instruction set, so it must be compiled alone.
set_source_files_properties(${CMAKE_CURRENT_LIST_DIR}/hash_kernels.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
