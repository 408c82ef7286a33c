#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <numeric>
#include <optional>
#include <thread>

#include "blockstore/checkpoint/checkpoint_fixture.h"
#include "blockstore/disk/scratch_directory.h"
#include "serde/format/footer.h"

namespace colstash::testing {
namespace {

using Save = CheckpointFixture;
using Load = CheckpointFixture;
using ManifestBytes = CheckpointFixture;

class SaveWithoutLeases : public CheckpointFixture {
 protected:
  SaveWithoutLeases() { files->refuse_leases(); }
};

// Changes a manifest as a faulty or future writer would, leaving its checksum right.
std::vector<std::byte> resealed(std::vector<std::byte> bytes, std::size_t offset, char value) {
  bytes.at(offset) = static_cast<std::byte>(value);
  const std::size_t covered = bytes.size() - sizeof(std::uint64_t);
  detail::store(&bytes[covered], detail::checksum(std::span(bytes).first(covered)));
  return bytes;
}

constexpr std::size_t kVersionOffset = 8;

TEST_F(Save, LeavesOnlyBlockFilesAndAManifestThatDescribesThem) {
  save_numbers("/a/b/saved", 1);
  const SavedDataset saved("/a/b/saved", {.file_system = files});
  EXPECT_EQ(saved.manifest().schema, schema_of<std::int64_t>());
  EXPECT_EQ(saved.manifest().rows(), 15U);
  EXPECT_EQ(files_under("/a"), (std::vector<std::string>{"/a/b/saved/manifest", saved.path(0),
                                                         saved.path(1), saved.path(2)}));
  EXPECT_EQ(saved.manifest().blocks[1].bytes, files->contents(saved.path(1)).size());
  EXPECT_EQ(open_block_file(saved.path(1), {.file_system = files}).count(), 5U);
  EXPECT_EQ(load_numbers("/a/b/saved"), all_numbers(1));
}

TEST_F(Save, AnEmptyDatasetKeepsItsSchema) {
  Store store = open_store();
  store.persist("no rows", Numbers()).save("/no-rows");
  make_numbers(store, 1, 0).save("/no-partitions");
  for (const char* directory : {"/no-rows", "/no-partitions"}) {
    const Dataset loaded = store.load(directory);
    EXPECT_EQ(loaded.schema(), schema_of<std::int64_t>());
    EXPECT_EQ(read_numbers(loaded), Numbers());
  }
}

TEST_F(Save, AGapBeforeAHugePartitionNumberIsAnErrorThatNamesIt) {
  Store store = open_store();
  store.put({"sparse", 0}, all_numbers(1));
  store.put({"sparse", std::size_t{1} << 50}, all_numbers(2));
  EXPECT_TRUE(
      fails_with(ErrorCode::lost, "sparse/1", [&] { store.find("sparse")->save("/saved"); }));
  EXPECT_TRUE(files_under("/saved").empty());
}

TEST_F(Save, RefusesSomeoneElsesFilesAndTouchesNothing) {
  for (const std::string name : {"notes.txt", "mine.block", "manifest", "part-00000-x.block"}) {
    const std::string directory = "/with-" + name;
    const std::string path = detail::message(directory, "/", name);
    files->make_directory(directory, FileAccess::shared);
    files->overwrite(path, {std::byte{7}});
    EXPECT_TRUE(fails_with(ErrorCode::already_exists, name, [&] { save_numbers(directory, 1); }));
    EXPECT_EQ(files_under(directory), std::vector{path});
    EXPECT_EQ(files->contents(path), std::vector{std::byte{7}});
  }
  save_numbers("/parent/child", 1);
  EXPECT_TRUE(fails_with(ErrorCode::already_exists, "child", [&] { save_numbers("/parent", 2); }));
}

TEST_F(Save, ReplacesADamagedSave) {
  save_numbers("/saved", 1);
  files->overwrite("/saved/manifest", {});
  flip_byte(files_under("/saved", ".block")[0], 20);
  save_numbers("/saved", 1, 2);
  EXPECT_EQ(load_numbers("/saved"), all_numbers(1, 2));
  EXPECT_EQ(files_under("/saved").size(), 3U);
}

TEST_F(Save, ASecondSaveToTheSameDirectoryAtOnceIsRefused) {
  Store store = open_store();
  int refused = 0;
  const auto interfere = [&](const Progress& /*progress*/) {
    EXPECT_TRUE(
        fails_with(ErrorCode::already_exists, "being saved", [&] { save_numbers("/saved", 2); }));
    ++refused;
  };
  make_numbers(store, 1).save("/saved", {.on_progress = interfere});
  EXPECT_GT(refused, 0);
  EXPECT_EQ(load_numbers("/saved"), all_numbers(1));
}

TEST_F(Save, AFullDiskOrACancellationLeavesTheOldSaveAndNoLitter) {
  save_numbers("/saved", 1);
  const std::vector<std::string> before = files_under("/saved");
  files->set_capacity(files->used() * 3 / 2);
  EXPECT_TRUE(fails_with(ErrorCode::disk_full, "/saved", [&] { save_numbers("/saved", 2); }));
  EXPECT_EQ(files_under("/saved"), before);
  files->set_capacity();

  Store store = open_store();
  const CancelToken token;
  files->set_hook([&](Operation operation, const std::string& /*path*/) {
    if (operation == Operation::rename) {
      token.cancel();
    }
  });
  EXPECT_TRUE(fails_with(ErrorCode::cancelled, "",
                         [&] { make_numbers(store, 2).save("/saved", {.cancel = token}); }));
  files->set_hook(nullptr);
  EXPECT_EQ(files_under("/saved"), before);
  EXPECT_EQ(load_numbers("/saved"), all_numbers(1));
}

TEST_F(Save, OverItsOwnSourceLeavesEveryReaderWorking) {
  save_numbers("/saved", 1);
  Store store = open_store();
  Store other = open_store();
  const Dataset loaded = store.load("/saved", {.level = Level::disk_only});
  const Dataset elsewhere = other.load("/saved");
  loaded.save("/saved");
  EXPECT_EQ(read_numbers(loaded), all_numbers(1));
  EXPECT_EQ(read_numbers(elsewhere), all_numbers(1));
  EXPECT_EQ(store.stats().disk_used, 0U);
}

TEST_F(SaveWithoutLeases, LiveDatasetsAndOpenScansSurviveTheReplacementOfTheirFiles) {
  for (const Level level : {Level::memory_only, Level::memory_and_disk, Level::disk_only}) {
    save_numbers("/saved", 1);
    Store store = open_store();
    const Dataset idle = store.load("/saved/../saved/", {.name = "idle", .level = level});
    const Dataset scanned = store.load("/saved", {.name = "scanned", .level = level});
    Scan scan = scanned.scan();
    std::size_t rows = scan.next()->size();
    scanned.unpersist();

    make_numbers(store, 2).save("/saved");
    store.evict(1U << 30);
    EXPECT_EQ(files_under("/saved").size(), 4U);
    EXPECT_EQ(load_numbers("/saved"), all_numbers(2));
    EXPECT_EQ(read_numbers(idle), all_numbers(1));
    while (const Column* batch = scan.next()) {
      rows += batch->size();
    }
    EXPECT_EQ(rows, 15U);
  }
}

TEST_F(SaveWithoutLeases, AThreadThatIsReadingNeverNoticesItsFilesBeingReplaced) {
  Store store = open_store();
  make_numbers(store, 0).save("/saved");
  for (std::uint64_t seed = 0; seed < 3; ++seed) {
    const Dataset loaded = store.load("/saved", {.level = Level::disk_only});
    // The reader is held up between being told of a file and opening it.
    std::atomic<bool> opening = false;
    std::atomic<bool> replaced = false;
    files->set_hook([&, main = std::this_thread::get_id()](Operation operation, const auto& path) {
      if (operation == Operation::open && std::this_thread::get_id() != main &&
          path.starts_with(detail::message("/saved/part-0000", seed))) {
        opening = true;
        opening.notify_all();
        replaced.wait(false);
      }
    });
    std::thread reader([&] { EXPECT_EQ(read_numbers(loaded), all_numbers(seed)); });
    opening.wait(false);
    make_numbers(store, seed + 1).save("/saved");
    replaced = true;
    replaced.notify_all();
    reader.join();
    files->set_hook(nullptr);
  }
}

TEST_F(SaveWithoutLeases, KeepsOldFilesThatCannotBeTakenOverAndSaysSo) {
  {
    Store first = open_store();
    make_numbers(first, 1, 8, 40'000).save("/saved");
  }
  Store store = open_store({.memory_limit = 1U << 20, .disk_limit = 1000});
  const Dataset old = store.load("/saved");
  make_numbers(store, 2).save("/saved");
  EXPECT_NE(warnings.find("disk_limit"), std::string::npos) << warnings;
  EXPECT_EQ(load_numbers("/saved"), all_numbers(2));
  EXPECT_TRUE(read_numbers(old) == all_numbers(1, 8, 40'000));
}

TEST_F(SaveWithoutLeases, AnotherStoreWhoseFilesWereReplacedGetsAnErrorAndNeverTheNewData) {
  save_numbers("/saved", 1);
  Store store = open_store();
  const Dataset stale = store.load("/saved");
  save_numbers("/saved", 2);
  EXPECT_TRUE(fails_with(ErrorCode::corrupt, "/saved/part-00000", [&] { read_numbers(stale); }));
}

TEST_F(Save, FollowsALinkToTheDirectoryAndSurvivesAChangeOfWorkingDirectory) {
  const ScratchDirectory scratch;
  const std::filesystem::path before = std::filesystem::current_path();
  Store store({.spill_dir = scratch / "spill", .threads = 2});
  make_numbers(store, 1).save(scratch / "real");
  std::filesystem::create_symlink("real", scratch / "link");

  std::filesystem::current_path(scratch.path());
  const Dataset loaded = store.load("link");
  std::filesystem::current_path(before);
  make_numbers(store, 2).save(scratch / "real");
  EXPECT_EQ(read_numbers(loaded), all_numbers(1));

  loaded.save(scratch / "link");
  EXPECT_TRUE(std::filesystem::is_symlink(scratch / "link"));
  EXPECT_EQ(read_numbers(store.load(scratch / "real")), all_numbers(1));
}

TEST_F(Load, OpensNoBlockUntilItIsRead) {
  save_numbers("/saved", 1);
  Store store = open_store();
  int opened = 0;
  files->set_hook([&](Operation operation, const std::string& path) {
    opened += static_cast<int>(operation == Operation::open && path.ends_with(".block"));
  });
  const Dataset loaded = store.load("/saved");
  EXPECT_EQ(loaded.name(), "saved");
  EXPECT_EQ(loaded.partitions(), 3U);
  EXPECT_EQ(loaded.schema(), schema_of<std::int64_t>());
  EXPECT_EQ(opened, 0);
  EXPECT_EQ(read_numbers(loaded), all_numbers(1));
  EXPECT_GE(opened, 3);
  EXPECT_EQ(files->open_files(), 0U);
  EXPECT_EQ(store.load("/saved").name(), "saved#2");
  files->set_hook(nullptr);
}

TEST_F(Load, ReadsMoreThanTheBudgetWithoutSpilling) {
  {
    Store first = open_store({.memory_limit = 1U << 20, .threads = 2});
    make_numbers(first, 1, 12, 30'000).save("/saved");
  }
  Store store = open_store({.memory_limit = 1U << 20});
  EXPECT_TRUE(read_numbers(store.load("/saved")) == all_numbers(1, 12, 30'000));
  EXPECT_LE(store.stats().memory_peak, 1U << 20);
  EXPECT_EQ(store.stats().disk_peak, 0U);
}

TEST_F(Load, ATakenNameIsRefusedUnlessItIsReplaced) {
  save_numbers("/one", 1);
  save_numbers("/two", 2);
  Store store = open_store();
  store.load("/one", {.name = "n"});
  EXPECT_TRUE(
      fails_with(ErrorCode::already_exists, "n", [&] { store.load("/two", {.name = "n"}); }));
  EXPECT_EQ(read_numbers(store.load("/two", {.name = "n", .replace = true})), all_numbers(2));
}

TEST_F(Load, SaysWhatIsThereInsteadOfASavedDataset) {
  save_numbers("/saved", 1);
  EXPECT_TRUE(fails_with(ErrorCode::not_found, "/absent", [&] { load_numbers("/absent"); }));
  EXPECT_TRUE(
      fails_with(ErrorCode::not_found, "is a file", [&] { load_numbers("/saved/manifest"); }));
  files->remove("/saved/manifest");
  EXPECT_TRUE(fails_with(ErrorCode::not_found, "/saved/manifest", [&] { load_numbers("/saved"); }));
}

TEST_F(Load, ASwappedOrMissingFileIsAnErrorThatNamesIt) {
  save_numbers("/saved", 1);
  const std::vector<std::string> blocks = files_under("/saved", ".block");
  const std::vector<std::byte> second = files->contents(blocks[1]);
  files->overwrite(blocks[1], files->contents(blocks[2]));
  EXPECT_TRUE(fails_with(ErrorCode::corrupt, blocks[1], [&] { load_numbers("/saved"); }));

  files->remove(blocks[1]);
  Store store = open_store();
  const Dataset loaded = store.load("/saved");
  EXPECT_TRUE(fails_with(ErrorCode::corrupt, blocks[1], [&] { read_numbers(loaded); }));
  EXPECT_TRUE(fails_with(ErrorCode::corrupt, blocks[1], [&] { loaded.count(); }));

  files->overwrite(blocks[1], second);
  EXPECT_EQ(read_numbers(loaded), all_numbers(1));
}

TEST_F(Load, WhatAFileSystemLeavesOfARemovedFileDoesNotStopASave) {
  save_numbers("/saved", 1);
  for (const char* name : {"/saved/.nfs0001", "/saved/.fuse_hidden0000001a00000002"}) {
    files->overwrite(name, {});
  }
  save_numbers("/saved", 2);
  EXPECT_EQ(load_numbers("/saved"), all_numbers(2));
  files->overwrite("/saved/.nfs-notes", {});
  EXPECT_TRUE(fails_with(ErrorCode::already_exists, "notes", [&] { save_numbers("/saved", 3); }));
}

TEST_F(Load, EveryChangedByteAndEveryTruncationIsAnErrorThatNamesTheFile) {
  save_numbers("/saved", 1, 2);
  Store store = open_store();
  const auto expect_refused = [&](const std::string& path, std::size_t offset) {
    try {
      read_numbers(store.load("/saved", {.replace = true}));
      ADD_FAILURE() << "damage to " << path << " at " << offset << " went unnoticed";
    } catch (const Error& error) {
      EXPECT_NE(std::string(error.what()).find(path), std::string::npos) << error.what();
      EXPECT_EQ(error.code(), ErrorCode::corrupt) << error.what();
    }
  };
  std::vector<std::uint8_t> masks{0x01, 0x80, 0xFF};
  if (std::getenv("COLSTASH_TEST_HUGE") != nullptr) {  // every other value of every byte
    masks.resize(255);
    std::iota(masks.begin(), masks.end(), std::uint8_t{1});
  }
  for (const std::string& path : files_under("/saved")) {
    const std::vector<std::byte> whole = files->contents(path);
    for (std::size_t offset = 0; offset < whole.size(); ++offset) {
      for (const std::uint8_t mask : masks) {
        flip_byte(path, offset, mask);
        expect_refused(path, offset);
        flip_byte(path, offset, mask);
      }
      files->overwrite(path, {whole.data(), whole.data() + offset});
      expect_refused(path, offset);
      files->overwrite(path, whole);
    }
  }
  EXPECT_EQ(load_numbers("/saved"), all_numbers(1, 2));
}

TEST_F(Load, ANewerManifestIsRefusedAsSuchAndIsNotOverwritten) {
  save_numbers("/saved", 1);
  files->overwrite("/saved/manifest", resealed(files->contents("/saved/manifest"), kVersionOffset,
                                               kManifestVersion + 1));
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, "newer", [&] { load_numbers("/saved"); }));
  EXPECT_TRUE(fails_with(ErrorCode::unsupported, "newer", [&] { save_numbers("/saved", 2); }));
}

TEST_F(ManifestBytes, OfVersionOneStayReadable) {
  using std::string_view_literals::operator""sv;
  constexpr std::string_view kGolden =
      "CSTASHMF\x01\0\0\0"                   // magic and version
      "\x07\0\0\0\0\0\0\0"                   // stage key
      "\0\x05\0"                             // schema
      "\x01\x07"                             // one partition, and the length of its name
      "a.block\x03\0\0\0\0\0\0\0"            // name and rows
      "\xC8\0\0\0\0\0\0\0"                   // bytes
      "\x88\x77\x66\x55\x44\x33\x22\x11"     // the block's checksum
      "\x3E\x1B\x07\x24\x44\x52\x5F\xD7"sv;  // the manifest's
  const Manifest manifest = parse_manifest(std::as_bytes(std::span(kGolden)));
  EXPECT_EQ(manifest.stage_key, 7U);
  EXPECT_EQ(manifest.schema, schema_of<std::int64_t>());
  EXPECT_EQ(manifest.blocks, (std::vector<SavedBlock>{{"a.block", 3, 200, 0x1122334455667788}}));
}

TEST_F(ManifestBytes, NeverNameAPathOutsideTheDirectory) {
  Manifest manifest{.schema = schema_of<std::int64_t>(), .blocks = {{.file = "..x.block"}}};
  const std::vector<std::byte> bytes = manifest_bytes(manifest);
  const std::size_t letter =
      std::string_view(reinterpret_cast<const char*>(bytes.data()), bytes.size()).find("x.block");
  EXPECT_EQ(parse_manifest(resealed(bytes, letter, 'y')).blocks[0].file, "..y.block");
  for (const char separator : {'/', '\\', '\0'}) {
    EXPECT_TRUE(fails_with(ErrorCode::corrupt, "own directory",
                           [&] { parse_manifest(resealed(bytes, letter, separator)); }));
  }
  for (const char* name : {"", "..", "/etc/a.block", "manifest"}) {
    manifest.blocks[0].file = name;
    EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "own directory",
                           [&] { manifest_bytes(manifest); }));
  }
  manifest.blocks = {{.file = "a.block"}, {.file = "a.block"}};
  EXPECT_TRUE(fails_with(ErrorCode::invalid_argument, "twice", [&] { manifest_bytes(manifest); }));
}

TEST_F(ManifestBytes, LetAHostWriteADatasetThatLoads) {
  BlockWriter writer(schema_of<std::int64_t>(), {}, {.rows = 5});
  for (const std::int64_t number : all_numbers(1)) {
    ASSERT_TRUE(writer.append(number));
  }
  const Block whole = writer.finish().value();
  files->make_directory("/host", FileAccess::shared);
  Manifest manifest{.schema = whole.schema()};
  for (const Block& slice : {whole.slice(0, 1), whole.slice(1, 3)}) {
    std::vector<std::byte> bytes;
    manifest.blocks.push_back(write_saved_block(slice, manifest.blocks.size(), [&](auto more) {
      bytes.insert(bytes.end(), more.begin(), more.end());
    }));
    files->overwrite("/host/" + manifest.blocks.back().file, bytes);
  }
  files->overwrite("/host/manifest", manifest_bytes(manifest));
  EXPECT_EQ(load_numbers("/host"), all_numbers(1));

  std::optional<Block> first = SavedDataset("/host", {.file_system = files}).block(0);
  check_saved_block(*first, manifest.blocks[0]);
  EXPECT_TRUE(fails_with(ErrorCode::corrupt, manifest.blocks[1].file,
                         [&] { check_saved_block(*first, manifest.blocks[1]); }));
  first.reset();
  save_numbers("/host", 2);
  EXPECT_EQ(files_under("/host").size(), 4U);
}

TEST_F(Load, FindsDatasetsAndLooseBlocksInATree) {
  save_numbers("/tree/a/finished", 1);
  save_numbers("/tree/b", 2, 1);
  files->remove("/tree/b/manifest");
  files->overwrite("/tree/manifest", {std::byte{'#'}});
  const std::string loose = files_under("/tree/b").at(0);
  const OpenOptions options{.file_system = files};
  EXPECT_EQ(find_saved("/tree", options),
            (std::vector<SavedPath>{{SavedPath::Kind::dataset, "/tree/a/finished"},
                                    {SavedPath::Kind::block_file, loose}}));
  EXPECT_EQ(find_saved(loose, options).at(0).kind, SavedPath::Kind::block_file);
  EXPECT_TRUE(fails_with(ErrorCode::not_found, "/absent", [&] { find_saved("/absent", options); }));
}

}  // namespace
}  // namespace colstash::testing
