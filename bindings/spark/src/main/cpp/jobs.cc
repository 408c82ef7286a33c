// The core's rules for a job: who may run it, what is stale, and which files go.
#include "blockstore/jobs/hosted_files.h"
#include "blockstore/jobs/hosted_job.h"
#include "directories.h"

using namespace colstash::detail;
using namespace colstash::jni;

namespace {

using JobPointer = std::shared_ptr<HostedJob>;

std::string text_at(Java java, jobject texts, std::size_t index) {
  std::string text;
  java.with_frame([&] { text = java.text(java.element(texts, index)); });
  return text;
}

std::set<std::string> names_from(Java java, jobject texts) {
  std::set<std::string> names;
  for (std::size_t index = 0; index < java.length(texts); ++index) {
    names.insert(text_at(java, texts, index));
  }
  return names;
}

std::vector<std::byte> bytes_from(Java java, jobject array) {
  const std::string text = java.text(array);
  const auto bytes = std::as_bytes(std::span(text));
  return {bytes.begin(), bytes.end()};
}

std::vector<Source> inputs_from(Java java, jobject inputs) {
  std::vector<Source> sources;
  for (std::size_t index = 0; index < java.length(inputs); ++index) {
    java.with_frame([&] {
      jobject input = java.element(inputs, index);
      sources.push_back(
          {java.boolean_field(input, "isFile") ? Source::Kind::file : Source::Kind::dataset,
           java.text_field(input, "name"),
           {static_cast<std::uint64_t>(java.long_field(input, "digest"))}});
    });
  }
  return sources;
}

FileDigest digests_from(Java java, jobject files) {
  return [java, files](const std::string& path) {
    jlong digest = 0;
    java.with_frame([&] {
      jmethodID method = java.method(COLSTASH_CLASS("Files"), "digest", "([B)J");
      digest = java.checked(java->CallLongMethod(files, method, java.bytes(path)));
    });
    return static_cast<std::uint64_t>(digest);
  };
}

HostedClaim& claim_at(jlong address) {
  return *from_address<HostedClaim>(address);
}

HostedStage& stage_at(jlong address) {
  return *from_address<HostedStage>(address);
}

}  // namespace

COLSTASH_JNI(jlong, claimCreate)(JNIEnv* env, jclass /*native*/, jbyteArray id, jlong patience) {
  return boundary(env, [&](Java java) {
    return to_address(new HostedClaim(java.text(id), std::chrono::milliseconds(patience)));
  });
}

COLSTASH_JNI(jbyteArray, claimDirectoryName)(JNIEnv* env, jclass /*native*/, jlong claim) {
  return boundary(env, [&](Java java) { return java.bytes(claim_at(claim).directory_name()); });
}

COLSTASH_JNI(jboolean, claimTryTake)
(JNIEnv* env, jclass /*native*/, jlong claim, jobject directory, jbyteArray path) {
  return boundary(env, [&](Java java) {
    bool taken = false;
    with_directory(java, directory, path,
                   [&](HostDirectory& job) { taken = claim_at(claim).try_take(job); });
    return static_cast<jboolean>(taken);
  });
}

COLSTASH_JNI(void, claimRenew)
(JNIEnv* env, jclass /*native*/, jlong claim, jobject directory, jbyteArray path) {
  boundary(env, [&](Java java) {
    with_directory(java, directory, path, [&](HostDirectory& job) { claim_at(claim).renew(job); });
  });
}

COLSTASH_JNI(void, claimRelease)
(JNIEnv* env, jclass /*native*/, jlong claim, jobject directory, jbyteArray path) {
  boundary(env, [&](Java java) {
    with_directory(java, directory, path,
                   [&](HostDirectory& job) { claim_at(claim).release(job); });
  });
}

COLSTASH_JNI(void, claimFree)(JNIEnv* /*env*/, jclass /*native*/, jlong claim) {
  delete from_address<HostedClaim>(claim);
}

COLSTASH_JNI(jbyteArray, stageDirectoryName)(JNIEnv* env, jclass /*native*/, jbyteArray stage) {
  return boundary(env,
                  [&](Java java) { return java.bytes(stage_directory_name(java.text(stage))); });
}

COLSTASH_JNI(jobjectArray, stageDirectoryNames)
(JNIEnv* env, jclass /*native*/, jobject directory, jbyteArray path) {
  return boundary(env, [&](Java java) {
    std::vector<std::string> names;
    with_directory(java, directory, path,
                   [&](HostDirectory& job) { names = stage_directory_names(job); });
    jobjectArray listed = java.array("[B", names.size());
    for (std::size_t index = 0; index < names.size(); ++index) {
      java.set_element(listed, index, java.bytes(names[index]));
    }
    return listed;
  });
}

COLSTASH_JNI(void, checkpointDiscard)
(JNIEnv* env, jclass /*native*/, jobject directory, jbyteArray path, jobjectArray read) {
  boundary(env, [&](Java java) {
    with_directory(java, directory, path, [&](HostDirectory& stage) {
      discard_checkpoint(stage, names_from(java, read));
    });
  });
}

COLSTASH_JNI(void, checkpointRelease)
(JNIEnv* env, jclass /*native*/, jobject directory, jbyteArray path, jobjectArray read) {
  boundary(env, [&](Java java) {
    with_directory(java, directory, path, [&](HostDirectory& stage) {
      release_checkpoint(stage, names_from(java, read));
    });
  });
}

COLSTASH_JNI(jlong, jobCreate)(JNIEnv* env, jclass /*native*/) {
  return boundary(env, [](Java /*java*/) {
    return colstash::jni::to_address(new JobPointer(std::make_shared<HostedJob>()));
  });
}

COLSTASH_JNI(void, jobFree)(JNIEnv* /*env*/, jclass /*native*/, jlong job) {
  delete from_address<JobPointer>(job);
}

COLSTASH_JNI(jlong, stageCreate)
(JNIEnv* env, jclass /*native*/, jlong job, jbyteArray name, jbyteArray version, jobjectArray code,
 jobjectArray inputs, jbyteArray asker) {
  return boundary(env, [&](Java java) {
    HostedStageOptions options{.version = java.text(version)};
    for (std::size_t index = 0; index + 1 < java.length(code); index += 2) {
      options.fingerprint[text_at(java, code, index)] = text_at(java, code, index + 1);
    }
    if (inputs != nullptr) {
      options.inputs = inputs_from(java, inputs);
    }
    if (asker != nullptr) {
      options.asker = java.text(asker);
    }
    return to_address(new HostedStage(*from_address<JobPointer>(job), java.text(name), options));
  });
}

COLSTASH_JNI(jboolean, stageReuse)(JNIEnv* env, jclass /*native*/, jlong stage, jobject files) {
  return boundary(env, [&](Java java) {
    return static_cast<jboolean>(stage_at(stage).reuse(digests_from(java, files)));
  });
}

COLSTASH_JNI(jbyteArray, stageChangeSince)
(JNIEnv* env, jclass /*native*/, jlong stage, jbyteArray lineage, jobject files) {
  return boundary(env, [&](Java java) {
    const Change change =
        stage_at(stage).change_since(bytes_from(java, lineage), digests_from(java, files));
    return change ? java.bytes(*change) : nullptr;
  });
}

COLSTASH_JNI(void, stageLoad)(JNIEnv* env, jclass /*native*/, jlong stage, jbyteArray lineage) {
  boundary(env, [&](Java java) { stage_at(stage).load(bytes_from(java, lineage)); });
}

COLSTASH_JNI(void, stageCompute)(JNIEnv* env, jclass /*native*/, jlong stage, jbyteArray reason) {
  boundary(env, [&](Java java) { stage_at(stage).compute(java.text(reason)); });
}

COLSTASH_JNI(jbyteArray, stageFinish)
(JNIEnv* env, jclass /*native*/, jlong stage, jobjectArray read, jlong rows) {
  return boundary(env, [&](Java java) {
    for (const Source& source : inputs_from(java, read)) {
      if (source.kind == Source::Kind::file) {
        stage_at(stage).note_file(source.name, source.contents.rows);
      } else {
        stage_at(stage).note_stage(source.name, source.contents.rows);
      }
    }
    const std::vector<std::byte> lineage = stage_at(stage).finish(static_cast<std::uint64_t>(rows));
    return java.bytes({reinterpret_cast<const char*>(lineage.data()), lineage.size()});
  });
}

COLSTASH_JNI(void, stageFree)(JNIEnv* /*env*/, jclass /*native*/, jlong stage) {
  delete from_address<HostedStage>(stage);
}
