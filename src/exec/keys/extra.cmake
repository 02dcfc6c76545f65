# At -Og, GCC cannot inline what xxHash forces it to.
target_compile_definitions(merganser_keys PRIVATE $<$<CONFIG:Sanitize>:XXH_NO_INLINE_HINTS=1>)
