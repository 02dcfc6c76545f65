#include "store/folder_transaction.h"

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
#include "store/own_files.h"
#include "store/stored_scan.h"
#include "store/sweep.h"

namespace merganser {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::ThrowsMessage;
using Words = std::vector<std::string>;

// The store never looks inside a data file, so each of these holds one word.
class WordTables {
 public:
  explicit WordTables(const Path& data) : reader_(data), transaction(reader_) {}

  WordTables& create(const std::string& table, const std::string& word, IfExists if_exists = IfExists::kReplace) {
    transaction.create_table("main", table, if_exists,
                             {.definition = {.columns = {{"id", "BIGINT"}}}, .files = {file_of(word)}});
    return *this;
  }

  WordTables& append(const std::string& table, const std::string& word) {
    Manifest manifest = entry(table).manifest();
    manifest.files.push_back(file_of(word));
    transaction.change_table({"main", table}, manifest);
    return *this;
  }

  WordTables& rewrite(const std::string& table, std::size_t place, const std::string& word) {
    Manifest manifest = entry(table).manifest();
    manifest.files.at(place) = file_of(word);
    transaction.change_table({"main", table}, manifest);
    return *this;
  }

  WordTables& drop(const std::string& table) {
    transaction.drop_table({"main", table});
    return *this;
  }

  void commit() { transaction.commit(); }

  [[nodiscard]] const TableEntry& entry(const std::string& table) const {
    return transaction.state().tables.at({"main", table});
  }

  // A missing table has no words.
  [[nodiscard]] Words words(const std::string& table) const {
    Words words;
    if (const TableEntry* found = transaction.state().find(TableKey("main", table))) {
      for (const StoredFile& file : found->manifest().files) {
        words.push_back(OpenFile(found->path_of(file), OpenFile::Mode::kRead).read(100));
      }
    }
    return words;
  }

 private:
  StoredFile file_of(const std::string& word) {
    const std::string name = data_file_prefix(make_unique_id()) + "0.parquet";
    std::ofstream(transaction.scratch() / name) << word;
    return {.name = name, .rows = 1, .bytes = word.size(), .elsewhere = transaction.scratch()};
  }

  FolderReader reader_;

 public:
  FolderTransaction transaction;
};

class FolderTransactionTest : public testing::Test {
 protected:
  [[nodiscard]] WordTables begin() const { return WordTables(data); }

  [[nodiscard]] std::ptrdiff_t data_files_on_disk() const {
    return std::ranges::count_if(std::filesystem::recursive_directory_iterator(data),
                                 [](const auto& entry) { return entry.path().extension() == ".parquet"; });
  }

  static void expect_conflict(WordTables& loser, const std::string& cause) {
    EXPECT_THAT([&] { loser.commit(); }, ThrowsMessage<Conflict>(HasSubstr(cause)));
  }

  const ScratchFolder root{std::filesystem::temp_directory_path()};
  const Path data = root.path();
};

TEST_F(FolderTransactionTest, CreatesAppendsReplacesAndDrops) {
  begin().create("t", "a").commit();
  begin().append("t", "b").commit();
  EXPECT_THAT(begin().words("t"), ElementsAre("a", "b"));
  begin().create("t", "c").commit();
  EXPECT_THAT(begin().words("t"), ElementsAre("c"));
  EXPECT_EQ(data_files_on_disk(), 1);
  begin().drop("t").commit();
  EXPECT_EQ(list_folder(data).size(), 1);
  EXPECT_TRUE(path_exists(data / kCommitLockName));
}

TEST_F(FolderTransactionTest, AnExistingNameInAnyCaseFailsOrIsKept) {
  WordTables failing = begin(), keeping = begin();
  failing.create("T", "b", IfExists::kFail);
  keeping.create("T", "c", IfExists::kKeep);
  begin().create("t", "a").commit();
  expect_conflict(failing, "already exists");
  keeping.commit();
  EXPECT_THAT([&] { begin().create("T", "d", IfExists::kFail); },
              ThrowsMessage<std::exception>(HasSubstr("already exists")));
  EXPECT_THAT(begin().words("t"), ElementsAre("a"));
}

TEST_F(FolderTransactionTest, AReaderKeepsItsVersionAndSweepsOnItsWayOut) {
  begin().create("t", "a").commit();
  {
    const WordTables reader = begin();
    begin().create("t", "b").commit();
    begin().drop("t").commit();
    EXPECT_THAT(list_tables(data), IsEmpty());
    begin().create("t", "c", IfExists::kFail).commit();
    EXPECT_THAT(reader.words("t"), ElementsAre("a"));
  }
  EXPECT_EQ(data_files_on_disk(), 1);
  EXPECT_THAT(begin().words("t"), ElementsAre("c"));
}

TEST_F(FolderTransactionTest, AReplacedFileWaitsForNoReaderOfLaterVersionsOrOtherTables) {
  begin().create("t", "a").create("other", "x").commit();
  std::optional<WordTables> old_reader(data);
  WordTables other_reader = begin();
  other_reader.transaction.snapshot().keep_table(data / "other");
  other_reader.transaction.snapshot().release_other_tables();
  begin().create("t", "b").commit();
  const WordTables new_reader = begin();
  EXPECT_EQ(data_files_on_disk(), 3);
  old_reader.reset();
  EXPECT_EQ(data_files_on_disk(), 2);
}

TEST_F(FolderTransactionTest, AReaderOfTheFirstReleaseKeepsItsFiles) {
  begin().create("t", "a").commit();
  {
    const OpenFile lock(data / "t" / kReadLockName, OpenFile::Mode::kRead);
    lock.lock_shared();
    begin().create("t", "b").commit();
    EXPECT_EQ(data_files_on_disk(), 2);
  }
  sweep_if_free(data);
  EXPECT_EQ(data_files_on_disk(), 1);
}

TEST_F(FolderTransactionTest, ChangesToDifferentFilesAllLand) {
  begin().create("t", "a").append("t", "b").commit();
  WordTables first = begin(), second = begin(), inserting = begin(), loser = begin();
  first.rewrite("t", 0, "A");
  second.rewrite("t", 1, "B");
  inserting.append("t", "c");
  loser.create("u", "x").rewrite("t", 0, "lost");
  first.commit();
  inserting.commit();
  second.commit();
  expect_conflict(loser, "changed rows");
  EXPECT_THAT(begin().words("t"), testing::UnorderedElementsAre("A", "B", "c"));
  EXPECT_THAT(begin().words("u"), IsEmpty());
}

TEST_F(FolderTransactionTest, WhatAChangeRestedOnMustStillHold) {
  begin().create("t", "a").commit();
  WordTables checked = begin(), renaming = begin(), late = begin();
  checked.append("t", "k").transaction.use_of({"main", "t"}).checked_keys = true;
  renaming.transaction.rename_table({"main", "t"}, "u");
  late.append("t", "x");
  begin().append("t", "b").commit();
  expect_conflict(checked, "keys");
  expect_conflict(renaming, "changed the table");
  begin().create("t", "c").commit();
  expect_conflict(late, "replaced");
  EXPECT_THAT(begin().words("t"), ElementsAre("c"));
}

TEST_F(FolderTransactionTest, AMergeGivesWayToAnAnnouncedChange) {
  begin().create("t", "a").commit();
  WordTables changing = begin(), merging = begin();
  changing.transaction.snapshot().announce_change(data / "t");
  EXPECT_THROW(merging.rewrite("t", 0, "merged").transaction.commit(/*gives_way=*/true), Conflict);
  changing.rewrite("t", 0, "changed").commit();
  EXPECT_THAT(begin().words("t"), ElementsAre("changed"));
}

TEST_F(FolderTransactionTest, TablesSwapNamesUnderAReader) {
  begin().create("t", "a").create("u", "b").commit();
  {
    const WordTables reader = begin();
    WordTables swap = begin();
    for (const auto& [from, to] : {std::pair("t", "x"), std::pair("u", "t"), std::pair("x", "U")}) {
      swap.transaction.rename_table({"main", from}, to);
    }
    swap.commit();
    EXPECT_THAT(reader.words("t"), ElementsAre("a"));
  }
  EXPECT_THAT(begin().words("t"), ElementsAre("b"));
  EXPECT_THAT(begin().words("u"), ElementsAre("a"));
  EXPECT_EQ(data_files_on_disk(), 2);
}

TEST_F(FolderTransactionTest, UsersFilesAreNeverReplacedOrDeleted) {
  std::ofstream(data / "mine.csv") << "a\n1\n";
  EXPECT_THAT([&] { begin().create("mine", "a"); }, ThrowsMessage<SqlError>(HasSubstr("mine.csv")));
  begin().create("t", "a").commit();
  std::ofstream(data / "t" / "part-0.parquet") << "mine";
  begin().create("t", "b").commit();
  begin().drop("t").commit();
  ASSERT_EQ(list_folder(data / "t").size(), 1);
  EXPECT_TRUE(path_exists(data / "t" / "part-0.parquet"));
}

TEST_F(FolderTransactionTest, ANameCannotLeaveTheFolder) {
  for (const std::string& name :
       Words{"", ".", "..", "../x", "/x", "a/b", "a\\b", "a\nb", ".hidden", "x.csv", std::string(201, 'x')}) {
    EXPECT_THROW(begin().create(name, "a"), SqlError) << name;
    EXPECT_THROW(static_cast<void>(begin().transaction.place_for(name, "t", IfExists::kFail)), SqlError) << name;
  }
  EXPECT_EQ(data_files_on_disk(), 0);
}

TEST_F(FolderTransactionTest, ADamagedTableIsNeitherReadNorReplacedNorDropped) {
  begin().create("t", "a").commit();
  const Path file = data / "t" / begin().entry("t").manifest().files[0].name;
  std::ofstream(file) << "longer";
  EXPECT_THAT([&] { check_files(begin().entry("t")); }, ThrowsMessage<IoError>(HasSubstr(file.string())));
  std::ofstream(data / "t" / kManifestName) << "{";
  EXPECT_THROW(begin().create("t", "b"), IoError);
  EXPECT_THROW(begin().drop("t"), IoError);
  begin().create("u", "b").commit();
  EXPECT_EQ(data_files_on_disk(), 2);
}

TEST_F(FolderTransactionTest, ConcurrentInsertsAllLand) {
  begin().create("t", "first").commit();
  {
    std::vector<std::jthread> writers;
    writers.reserve(4);
    for (int writer = 0; writer < 4; ++writer) {
      writers.emplace_back([&, writer] {
        for (int i = 0; i < 5; ++i) {
          begin().append("t", std::to_string((writer * 5) + i)).commit();
        }
      });
    }
  }
  const Words all = begin().words("t");
  EXPECT_EQ(all.size(), 21);
  EXPECT_EQ(std::set(all.begin(), all.end()).size(), 21);
}

TEST_F(FolderTransactionTest, ReadersSeeOneCommitWhileWritersReplaceTwoTables) {
  begin().create("t", "first").create("u", "first").commit();
  std::atomic<int> writing = 2;
  const auto replace = [&](const std::string& writer) {
    for (int i = 0; i < 30; ++i) {
      begin().create("t", writer + std::to_string(i)).create("u", writer + std::to_string(i)).commit();
    }
    --writing;
  };
  const std::jthread first(replace, "a");
  const std::jthread second(replace, "b");
  while (writing > 0) {
    const WordTables reader = begin();
    ASSERT_EQ(reader.words("t"), reader.words("u"));
  }
}

TEST_F(FolderTransactionTest, AKillAtAnyMomentLeavesAllOfACommitOrNone) {
  std::mt19937 random(1);
  int cut_short = 0;
  for (int round = 0; round < 500; ++round) {
    const pid_t writer = ::fork();
    ASSERT_GE(writer, 0);
    if (writer == 0) {
      // If the test itself dies, nothing else would end this loop.
      ::prctl(PR_SET_PDEATHSIG, SIGKILL);  // NOLINT(*-vararg): the system's interface
      for (;;) {
        begin().create("t", "a").create("u", "a").commit();
        begin().append("t", "b").append("u", "b").commit();
        begin().drop("t").drop("u").commit();
      }
    }
    std::this_thread::sleep_for(std::chrono::microseconds(random() % 20'000));
    ::kill(writer, SIGKILL);
    int status = 0;
    ::waitpid(writer, &status, 0);
    ASSERT_EQ(WTERMSIG(status), SIGKILL);

    cut_short += path_exists(data / kPendingCommitName) ? 1 : 0;
    const Words seen = begin().words("t");
    ASSERT_THAT(seen, testing::AnyOf(IsEmpty(), ElementsAre("a"), ElementsAre("a", "b")));
    ASSERT_EQ(begin().words("u"), seen);
    ScratchFolder::remove_abandoned(data);
    sweep_if_free(data);
    ASSERT_EQ(data_files_on_disk(), 2 * std::ssize(seen)) << "round " << round;
  }
  EXPECT_GT(cut_short, 0);
}

}  // namespace
}  // namespace merganser
