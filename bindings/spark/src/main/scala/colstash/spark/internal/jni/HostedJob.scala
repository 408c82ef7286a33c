package colstash.spark.internal.jni

import java.nio.charset.StandardCharsets.UTF_8

import colstash.spark.internal.jni.HostedJob.{bytes, text}

/** A file or a dataset that a stage reads, with a hash of what it holds. */
private[colstash] final case class StageInput(name: String, isFile: Boolean, digest: Long) {
  private[jni] def toNative = new Native.Input(bytes(name), isFile, digest)
}

/** The core's record of what the stages of one run have returned. */
private[colstash] final class HostedJob extends NativeResource(Native.jobCreate(), Native.jobFree) {

  /** No two of one name may be open, and that of `asker` must be closed after this one. */
  def stage(
      name: String,
      version: String,
      code: Map[String, String],
      inputs: Option[Seq[StageInput]],
      asker: Option[String]): HostedStage = {
    val parts = code.toSeq.flatMap { case (part, digest) => Seq(bytes(part), bytes(digest)) }
    val named = inputs.map(_.map(_.toNative).toArray).orNull
    val outer = asker.map(bytes).orNull
    new HostedStage(
      call(Native.stageCreate(_, bytes(name), bytes(version), parts.toArray, named, outer)))
  }
}

/** The core's rules for a job's files, as `hosted_files.h` describes them. */
private[colstash] object HostedJob {

  def stageDirectoryName(stage: String): String = text(Native.stageDirectoryName(bytes(stage)))

  def stageDirectoryNames(job: HostDirectory): Seq[String] =
    job.lend(Native.stageDirectoryNames).toSeq.map(text)

  def discardCheckpoint(stage: HostDirectory, read: Set[String]): Unit =
    stage.lend(Native.checkpointDiscard(_, _, read.toArray.map(bytes)))

  def releaseCheckpoint(stage: HostDirectory, read: Set[String]): Unit =
    stage.lend(Native.checkpointRelease(_, _, read.toArray.map(bytes)))

  private[jni] def bytes(text: String): Array[Byte] = text.getBytes(UTF_8)
  private[jni] def text(bytes: Array[Byte]): String = new String(bytes, UTF_8)
}

/** One request for a stage, as `hosted_job.h` describes it. `files` hashes those at a path. */
private[colstash] final class HostedStage private[jni] (address: Long)
    extends NativeResource(address, Native.stageFree) {

  def reuse(files: String => Long): Boolean = call(Native.stageReuse(_, asked(files)))

  def changeSince(lineage: Array[Byte], files: String => Long): Option[String] =
    Option(call(Native.stageChangeSince(_, lineage, asked(files)))).map(text)

  def load(lineage: Array[Byte]): Unit = call(Native.stageLoad(_, lineage))

  def compute(reason: String): Unit = call(Native.stageCompute(_, bytes(reason)))

  /** Returns the lineage. `read` has the files and stages that it turned out to read. */
  def finish(read: Seq[StageInput], rows: Long): Array[Byte] =
    call(Native.stageFinish(_, read.map(_.toNative).toArray, rows))

  private def asked(files: String => Long): Native.Files = path => files(text(path))
}

/** A run's sole right to a job's directory, as `hosted_files.h` describes it. */
private[colstash] final class HostedClaim(id: String, patienceMillis: Long)
    extends NativeResource(Native.claimCreate(bytes(id), patienceMillis), Native.claimFree) {

  def directoryName: String = text(call(Native.claimDirectoryName))

  def tryTake(job: HostDirectory): Boolean = call(it => job.lend(Native.claimTryTake(it, _, _)))

  def renew(job: HostDirectory): Unit = call(it => job.lend(Native.claimRenew(it, _, _)))

  def release(job: HostDirectory): Unit = call(it => job.lend(Native.claimRelease(it, _, _)))
}
