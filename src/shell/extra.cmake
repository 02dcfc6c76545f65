find_path(EDITLINE_INCLUDE_DIR histedit.h REQUIRED)
find_library(EDITLINE_LIBRARY edit REQUIRED)
target_include_directories(merganser_shell SYSTEM PRIVATE ${EDITLINE_INCLUDE_DIR})
target_link_libraries(merganser_shell PRIVATE ${EDITLINE_LIBRARY} nlohmann_json::nlohmann_json)
