#include "store/table_store.h"

#include <gmock/gmock.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <fstream>
#include <random>
#include <set>
#include <thread>

#include "merganser/error.h"
#include "store/data_folder.h"

namespace merganser {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;

// The store never looks inside a data file, so these hold a word each.
class TableStoreTest : public testing::Test {
 protected:
  static std::vector<WrittenFile> write_files(const ScratchFolder& scratch, const std::string& word) {
    std::vector<WrittenFile> written;
    for (const std::uint32_t bucket : {7U, 40U}) {
      written.push_back({data_file_prefix(scratch.id()) + std::to_string(bucket) + ".parquet", bucket, 1});
      std::ofstream(scratch.path() / written.back().name) << word;
    }
    return written;
  }

  void create(const std::string& word, IfExists if_exists = IfExists::kReplace, const std::string& name = "t") const {
    const ScratchFolder scratch(data);
    const Manifest definition{.table_id = "", .columns = {{"id", "BIGINT"}}, .key_columns = {"id"}, .files = {}};
    store.create(name, if_exists, definition, scratch, write_files(scratch, word));
  }

  void append(const std::string& table_id, const std::string& word) const {
    const ScratchFolder scratch(data);
    store.append(table, table_id, scratch, write_files(scratch, word));
  }

  static std::vector<std::string> words_of(const TableSnapshot& snapshot) {
    std::vector<std::string> words;
    for (const StoredFile& file : snapshot.manifest().files) {
      words.push_back(OpenFile(snapshot.folder() / file.name, OpenFile::Mode::kRead).read(100));
    }
    return words;
  }

  [[nodiscard]] std::vector<std::string> words() const { return words_of(TableSnapshot(table)); }
  [[nodiscard]] std::string table_id() const { return TableSnapshot(table).manifest().table_id; }

  [[nodiscard]] std::ptrdiff_t data_files_on_disk() const {
    return std::ranges::count_if(std::filesystem::recursive_directory_iterator(data),
                                 [](const auto& entry) { return entry.path().extension() == ".parquet"; });
  }

  const ScratchFolder root{std::filesystem::temp_directory_path()};
  const Path data = root.path();
  const Path table = data / "t";
  const TableStore store{data};
};

TEST_F(TableStoreTest, CreatesAppendsReplacesAndDrops) {
  create("a", IfExists::kFail);
  append(table_id(), "b");
  EXPECT_THAT(words(), ElementsAre("a", "a", "b", "b"));
  create("c");
  EXPECT_THAT(words(), ElementsAre("c", "c"));
  EXPECT_EQ(data_files_on_disk(), 2);
  store.drop(table);
  EXPECT_FALSE(path_exists(table));
}

TEST_F(TableStoreTest, AnExistingNameInAnyCaseFailsOrIsKept) {
  create("a");
  EXPECT_THAT([&] { create("b", IfExists::kFail, "T"); }, ThrowsMessage<SqlError>(HasSubstr("already exists")));
  create("c", IfExists::kKeep, "T");
  EXPECT_THAT(words(), ElementsAre("a", "a"));
  EXPECT_EQ(data_files_on_disk(), 2);
}

TEST_F(TableStoreTest, AReaderKeepsItsVersionAndSweepsOnItsWayOut) {
  create("a");
  {
    const TableSnapshot reader(table);
    create("b");
    store.drop(table);
    EXPECT_THAT(list_tables(data), IsEmpty());
    create("c", IfExists::kFail);
    EXPECT_THAT(words_of(reader), ElementsAre("a", "a"));
  }
  EXPECT_EQ(data_files_on_disk(), 2);
  EXPECT_THAT(words(), ElementsAre("c", "c"));
}

TEST_F(TableStoreTest, AnInsertDoesNotLandInATableThatReplacedItsOwn) {
  create("a");
  const std::string planned_for = table_id();
  create("b");
  EXPECT_THAT([&] { append(planned_for, "x"); }, ThrowsMessage<SqlError>(HasSubstr("replaced")));
  EXPECT_THAT(words(), ElementsAre("b", "b"));
}

TEST_F(TableStoreTest, UsersFilesAreNeverReplacedOrDeleted) {
  std::ofstream(data / "mine.csv") << "a\n1\n";
  EXPECT_THAT([&] { create("a", IfExists::kReplace, "mine"); }, ThrowsMessage<SqlError>(HasSubstr("mine.csv")));
  create("a");
  std::ofstream(table / "part-0.parquet") << "mine";
  create("b");
  store.drop(table);
  ASSERT_EQ(list_folder(table).size(), 1);
  EXPECT_TRUE(path_exists(table / "part-0.parquet"));
}

TEST_F(TableStoreTest, ANameCannotLeaveTheFolder) {
  for (const std::string& name : std::vector<std::string>{"", ".", "..", "../x", "/x", "a/b", "a\\b", "a\nb", ".hidden",
                                                          "x.csv", std::string(201, 'x')}) {
    EXPECT_THROW(create("a", IfExists::kReplace, name), SqlError) << name;
  }
  EXPECT_EQ(data_files_on_disk(), 0);
}

TEST_F(TableStoreTest, ADamagedTableIsNeitherReadNorReplacedNorDropped) {
  create("a");
  const Path file = table / TableSnapshot(table).manifest().files[0].name;
  std::ofstream(file) << "longer";
  EXPECT_THAT([&] { static_cast<void>(words()); }, ThrowsMessage<IoError>(HasSubstr(file.string())));
  std::ofstream(table / kManifestName) << "{";
  EXPECT_THROW(create("b"), IoError);
  EXPECT_THROW(store.drop(table), IoError);
  EXPECT_EQ(data_files_on_disk(), 2);
}

TEST_F(TableStoreTest, TheLayoutCoversOnlyTheTablesOwnFiles) {
  create("a");
  const TableSnapshot snapshot(table);
  const auto& files = snapshot.manifest().files;
  const auto layout = snapshot.layout_of({table / files[1].name, table / files[0].name});
  ASSERT_TRUE(layout);
  EXPECT_THAT(layout->key_columns, ElementsAre("id"));
  EXPECT_THAT(layout->file_buckets, ElementsAre(40, 7));
  EXPECT_FALSE(snapshot.layout_of({table / files[0].name, table / "other.parquet"}));
}

TEST_F(TableStoreTest, ConcurrentInsertsAllLand) {
  create("first");
  const std::string id = table_id();
  {
    std::vector<std::jthread> writers;
    writers.reserve(4);
    for (int writer = 0; writer < 4; ++writer) {
      writers.emplace_back([&, writer] {
        for (int i = 0; i < 5; ++i) {
          append(id, std::to_string((writer * 5) + i));
        }
      });
    }
  }
  const std::vector<std::string> all = words();
  EXPECT_EQ(all.size(), 42);
  EXPECT_EQ(std::set(all.begin(), all.end()).size(), 21);
}

TEST_F(TableStoreTest, ReadersSeeOneVersionWhileWritersReplaceIt) {
  create("first");
  std::atomic<int> writing = 2;
  const auto replace = [&](const std::string& writer) {
    for (int i = 0; i < 20; ++i) {
      create(writer + std::to_string(i));
    }
    --writing;
  };
  const std::jthread first(replace, "a");
  const std::jthread second(replace, "b");
  while (writing > 0) {
    const std::vector<std::string> seen = words();
    ASSERT_THAT(seen, ElementsAre(seen[0], seen[0]));
  }
}

TEST_F(TableStoreTest, AKillAtAnyMomentLeavesAWholeTableOrNone) {
  std::mt19937 random(1);
  for (int round = 0; round < 100; ++round) {
    const pid_t writer = ::fork();
    ASSERT_GE(writer, 0);
    if (writer == 0) {
      // If the test itself dies, nothing else would end this loop.
      ::prctl(PR_SET_PDEATHSIG, SIGKILL);  // NOLINT(*-vararg): the system's interface
      for (;;) {
        create("a");
        append(table_id(), "b");
        create("a");
        store.drop(table);
      }
    }
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 20'000));
    ::kill(writer, SIGKILL);
    int status = 0;
    ::waitpid(writer, &status, 0);
    ASSERT_EQ(WTERMSIG(status), SIGKILL);

    const std::vector<std::string> seen = list_tables(data).empty() ? std::vector<std::string>() : words();
    ASSERT_THAT(seen, testing::AnyOf(IsEmpty(), ElementsAre("a", "a"), ElementsAre("a", "a", "b", "b")));
    store.clean_up();
    ASSERT_EQ(data_files_on_disk(), std::ssize(seen)) << "round " << round;
  }
}

}  // namespace
}  // namespace merganser
