if("fuzz" IN_LIST MERGANSER_TEST_FOLDERS OR NOT MERGANSER_TEST_FOLDERS)
  # A fixed seed, so that a failure in CI is a failure of the change under test.
  add_test(NAME fuzz COMMAND merganser-fuzz --seed 1 --seconds 60)
  add_dependencies(checked merganser-fuzz)
endif()
