package colstash.spark.internal.files

import java.nio.ByteBuffer
import java.util.{TreeMap => JavaTreeMap}
import java.util.concurrent.{ExecutionException, Executors, Future, FutureTask}

import org.apache.hadoop.fs.FSDataInputStream

import colstash.spark.internal.jni.HostFile

/**
 * A block's file, whose announced ranges are fetched in the background, a few at a time. It starts
 * on the header and the footer at once. A fetch that fails is reported to whoever reads its bytes.
 */
private[files] final class BlockFile(path: String, size: Long, open: () => FSDataInputStream)
    extends HostFile(path, size) {
  import BlockFile._

  private final class Piece(val start: Long, val end: Long) {
    val length: Int = (end - start).toInt
    val fetch = new FutureTask[Array[Byte]](() => streams.read(start, length))
  }

  private val streams = new FileStreams(path, open)

  // All of these are guarded by this object's lock, under which nothing is read.
  private val pieces = new JavaTreeMap[Long, Piece] // by start; they never overlap
  private val waiting = new JavaTreeMap[Long, Piece] // those of them that nobody has begun
  private var begunBytes = 0L // of the others
  private var fetchers = 0

  /** These are read more than once, so they are kept. */
  private val ends = synchronized {
    val tail = pieceAt((size - TailBytes).max(0), size)
    Set(pieceAt(0, HeaderBytes), tail)
  }
  fetchAhead()

  def willRead(offset: Long, length: Long): Unit = synchronized {
    var at = offset
    while (at < offset + length) {
      at = pieceAt(at, offset + length).end
    }
    fetchAhead()
  }

  def read(offset: Long, into: ByteBuffer): Unit = {
    val end = offset + into.remaining
    while (into.hasRemaining) {
      val at = end - into.remaining
      val piece = synchronized(begin(pieceAt(at, end)))
      piece.fetch.run() // which does nothing if another thread has
      into.put(await(piece.fetch), (at - piece.start).toInt, (piece.end.min(end) - at).toInt)
      if (piece.end <= end && !ends(piece)) {
        forget(piece)
      }
    }
  }

  def close(): Unit = {
    synchronized {
      pieces.clear()
      waiting.clear()
    }
    streams.close()
  }

  /** The piece that has the byte at `start`. A new one goes no further than `limit`. */
  private def pieceAt(start: Long, limit: Long): Piece =
    Option(pieces.floorEntry(start)).map(_.getValue).filter(_.end > start).getOrElse {
      val next = Option(pieces.higherEntry(start)).fold(limit)(_.getKey)
      val piece = new Piece(start, limit.min(next).min(start + PieceBytes))
      pieces.put(start, piece)
      waiting.put(start, piece)
      piece
    }

  private def begin(piece: Piece): Piece = {
    if (waiting.remove(piece.start, piece)) {
      begunBytes += piece.length
    }
    piece
  }

  private def forget(piece: Piece): Unit = synchronized {
    if (pieces.remove(piece.start, piece)) {
      begunBytes -= piece.length
    }
    fetchAhead()
  }

  private def fetchAhead(): Unit = synchronized {
    while (fetchers < MostFetchers && !waiting.isEmpty && begunBytes < AheadBytes) {
      val piece = begin(waiting.firstEntry.getValue)
      threads.execute { () =>
        piece.fetch.run()
        fetched()
      }
      fetchers += 1
    }
  }

  private def fetched(): Unit = synchronized {
    fetchers -= 1
    fetchAhead()
  }
}

private[files] object BlockFile {
  private val HeaderBytes = 16L

  /** Enough for most footers, whose length is not known until their last bytes are read. */
  private val TailBytes = 8L << 10

  private val PieceBytes = 1L << 20
  private val AheadBytes = 8L << 20
  private val MostFetchers = 4

  private val threads = Executors.newCachedThreadPool { (work: Runnable) =>
    val thread = new Thread(work, "colstash read-ahead")
    thread.setDaemon(true)
    thread
  }

  /** Throws what the work itself threw. */
  def await[Result](work: Future[Result]): Result =
    try work.get()
    catch { case failed: ExecutionException => throw failed.getCause }
}
