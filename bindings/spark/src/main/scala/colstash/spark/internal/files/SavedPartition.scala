package colstash.spark.internal.files

import colstash.spark.internal.jni.{Block, SavedBlock}

/** The block files that one task reads. */
private[colstash] final case class SavedPartition(run: IndexedSeq[SavedBlock]) {

  /** Reads and checks a block's footer when it is pulled. Whoever pulls it must close it. */
  def open(directory: Directory): Iterator[Block] = new BlockRun(directory, run)
}
