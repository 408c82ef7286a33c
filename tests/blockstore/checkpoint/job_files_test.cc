// What a job trusts, locks and removes in its directory.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <optional>
#include <set>

#include "blockstore/checkpoint/job_fixture.h"
#include "blockstore/disk/scratch_directory.h"
#include "serde/format/footer_layout.h"

namespace colstash::testing {
namespace {

using JobFiles = JobFixture;

enum class Novelty { version, feature };

// Changes a block as a later release would, leaving its checksums right.
std::vector<std::byte> made_newer(std::vector<std::byte> block, Novelty novelty) {
  const std::span<std::byte> trailer = std::span(block).last(detail::kTrailerSize);
  const std::span<std::byte> footer = std::span(block).last(detail::footer_size(trailer));
  if (novelty == Novelty::version) {
    block[offsetof(detail::FileHeader, version)] = std::byte{3};
    footer[offsetof(detail::FooterHead, version)] = std::byte{3};
  } else {
    const auto table =
        static_cast<std::size_t>(detail::Footer(footer).type_table().data() - footer.data());
    std::ranges::copy(std::as_bytes(std::span(std::string_view("\1\2zz"))), &footer[table]);
  }
  detail::store(&trailer[offsetof(detail::Trailer, checksum)],
                detail::checksum(footer.first(footer.size() - trailer.size())));
  return block;
}

TEST_F(JobFiles, OnlyWhatIsDamagedIsComputedAgain) {
  const auto both = [&](Job& job) {
    EXPECT_EQ(read_numbers(stage(job, "words", 1)), all_numbers(1));
    return stage_parts(job, 2, 4);
  };
  run(both);
  const std::vector<std::string> parts = files_under("/checkpoints/job/parts.stage", ".block");
  const std::string words = files_under("/checkpoints/job/words.stage", ".block").at(0);
  const std::vector<std::pair<int, std::function<void()>>> damages = {
      {1, [&] { flip_byte(parts[1], 30); }},
      {1, [&] { flip_byte(parts[1], offsetof(detail::FileHeader, version), 2); }},
      {1, [&] { files->remove(parts[0]); }},
      {1, [&] { files->overwrite(parts[2], files->contents(parts[3])); }},
      {0, [&] { flip_byte("/checkpoints/job/parts.stage/manifest", 8, 2); }},
      {1, [&] { flip_byte(words, 30); }},
      {1, [&] { files->overwrite("/checkpoints/job/words.stage/manifest", {}); }},
  };
  for (const auto& [recomputed, damage] : damages) {
    damage();
    EXPECT_EQ(run(both), all_numbers(2, 4));
    EXPECT_EQ(computed, recomputed);
    EXPECT_EQ(load_numbers("/checkpoints/job/parts.stage"), all_numbers(2, 4));
    EXPECT_EQ(load_numbers("/checkpoints/job/words.stage"), all_numbers(1));
  }
  EXPECT_NE(warnings.find(parts[1]), std::string::npos);
}

TEST_F(JobFiles, ABlockFromALaterReleaseIsRefusedAndNeitherComputedAgainNorRemoved) {
  const std::vector<std::function<Dataset(Job&)>> bodies = {
      [&](Job& job) { return stage(job, "words", 1); },
      [&](Job& job) { return stage_parts(job, 1); }};
  for (const Novelty novelty : {Novelty::version, Novelty::feature}) {
    for (const auto& body : bodies) {
      files = std::make_shared<FaultyFileSystem>();
      run(body);
      const std::vector<std::string> before = files_under("/checkpoints");
      const std::string path = files_under("/checkpoints", ".block").at(0);
      const std::vector<std::byte> newer = made_newer(files->contents(path), novelty);
      files->overwrite(path, newer);

      EXPECT_TRUE(fails_with(ErrorCode::unsupported, path, [&] { run(body); }));
      EXPECT_EQ(computed, 0);
      EXPECT_EQ(files_under("/checkpoints"), before);
      EXPECT_EQ(files->contents(path), newer);
    }
  }
  EXPECT_EQ(warnings, "");
}

TEST_F(JobFiles, SuccessRemovesItsCheckpointsAndNothingElse) {
  run([&](Job& job) { return stage(job, "unused-now", 9); });
  run([&](Job& job) { return stage(job, "words", 1); });
  save_numbers("/checkpoints/job/output", 3);
  files->overwrite("/checkpoints/job/words.stage/notes.txt", {});
  Store store = open_store();
  {
    Job other = store.job("/checkpoints", "job-2");
    stage(other, "words", 4);
  }
  std::vector<std::string> kept = files_under("/checkpoints");
  std::erase_if(kept, [](const std::string& path) {
    return path.starts_with("/checkpoints/job/") && path.find(".stage/") != std::string::npos &&
           !path.ends_with(".txt");
  });

  Job job = store.job("/checkpoints", "job");
  stage_parts(job, 2);
  job.succeed();
  EXPECT_EQ(files_under("/checkpoints"), kept);
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "ended", [&] { stage(job, "late", 1); }));
}

TEST_F(JobFiles, SuccessKeepsAFileThatIsOnlyNamedLikeAManifest) {
  const std::string theirs = "/checkpoints/job/words.stage/manifest";
  run([&](Job& job) { return stage(job, "words", 1); });
  for (const std::string& path : files_under("/checkpoints/job/words.stage")) {
    files->remove(path);
  }
  files->overwrite(theirs, {});
  Store store = open_store();
  store.job("/checkpoints", "job").succeed();
  EXPECT_EQ(files_under("/checkpoints"), std::vector{theirs});
}

TEST_F(JobFiles, NoNameReachesOutsideTheJobsDirectoryOrCollidesWithAnother) {
  const ScratchDirectory scratch;
  const std::vector<std::string> names = {"a",
                                          "A",
                                          "%41",
                                          "..",
                                          "../../up",
                                          "/etc/x",
                                          "a/b",
                                          "\u00e9",
                                          "e\u0301",
                                          std::string("a\0b", 3),
                                          std::string(5000, 'x') + "1",
                                          std::string(5000, 'x') + "2"};
  Store store({.threads = 1});
  std::set<std::string> folded;
  for (const std::string& id : names) {
    const Job job = store.job(scratch / "ids", id);
    std::string directory = job.directory();
    EXPECT_EQ(std::filesystem::canonical(directory).parent_path(), scratch / "ids");
    std::ranges::transform(directory, directory.begin(), ::tolower);
    EXPECT_TRUE(folded.insert(directory).second) << directory;
  }
  for (const bool succeed : {false, true}) {
    Job job = store.job(scratch / "stages", "..");
    for (std::size_t index = 0; index < names.size(); ++index) {
      EXPECT_EQ(read_numbers(stage(job, names[index], index)), all_numbers(index));
    }
    job.wait();
    for (const SavedPath& found : find_saved(scratch.path())) {
      EXPECT_EQ(std::filesystem::path(found.path).parent_path(), job.directory());
    }
    succeed ? job.succeed() : job.close();
  }
  EXPECT_EQ(computed, static_cast<int>(names.size()));
  EXPECT_EQ(scratch.entries(), (std::vector{scratch / "ids", scratch / "stages"}));
  EXPECT_TRUE(
      fails_with(ErrorCode::invalid_argument, "empty", [&] { store.job(scratch.path(), ""); }));
}

TEST_F(JobFiles, ALinkInPlaceOfAStageIsNeitherWrittenNorCleanedThrough) {
  const ScratchDirectory scratch;
  Store store({.threads = 1});
  make_numbers(store, 1).save(scratch / "precious");
  Job job = store.job(scratch / "checkpoints", "job");
  std::filesystem::create_symlink(scratch / "precious", job.directory() + "/words.stage");
  EXPECT_TRUE(
      fails_with(ErrorCode::already_exists, "words.stage", [&] { stage(job, "words", 2); }));
  job.succeed();
  EXPECT_EQ(read_numbers(store.load(scratch / "precious")), all_numbers(1));
}

TEST_F(JobFiles, ASecondLiveUserOfAnIdIsRefusedAndAForkedChildDisturbsNothing) {
  const ScratchDirectory scratch;
  const auto refused = [&] {
    Store other({.threads = 1});
    return fails_with(ErrorCode::already_exists, "'job'",
                      [&] { other.job(scratch.path(), "job"); });
  };
  Store store({.threads = 1});
  std::optional<Job> job = store.job(scratch.path(), "job");
  const pid_t child = ::fork();
  if (child == 0) {
    const bool right = refused() && fails_with(ErrorCode::closed, "", [&] { job->succeed(); });
    job.reset();
    ::_exit(right ? 0 : 1);
  }
  int status = -1;
  ::waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_TRUE(refused());
  job->close();
  EXPECT_FALSE(refused());
}

}  // namespace
}  // namespace colstash::testing
