package colstash.spark.internal.records

import java.util.concurrent.ConcurrentLinkedDeque

import com.esotericsoftware.kryo.Kryo

/** A pool of catalogs, because setting up a Kryo takes longer than a small task. */
private[colstash] final class Catalogs(newKryo: () => Kryo, exact: Boolean) {
  import Catalogs._

  private val idle = new ConcurrentLinkedDeque[Lease]

  /** A catalog that sees the classes of this thread, until it is closed. */
  def borrow(): Lease = {
    val loader = Thread.currentThread.getContextClassLoader
    val usable =
      Iterator.continually(idle.poll()).find(old => old == null || (old.loader eq loader))
    val catalog = usable.flatMap(Option(_)).fold(create(loader))(_.catalog)
    new Lease(catalog, loader, idle)
  }

  private def create(context: ClassLoader): Catalog = {
    val kryo = newKryo()
    if (context != null && (kryo.getClassLoader ne context)) {
      kryo.setClassLoader(new ClassLoader(kryo.getClassLoader) {
        override def findClass(name: String): Class[_] = context.loadClass(name)
      })
    }
    new Catalog(new NamedKryo(kryo, exact))
  }
}

private[colstash] object Catalogs {
  final class Lease private[Catalogs] (
      val catalog: Catalog,
      private[Catalogs] val loader: ClassLoader,
      idle: ConcurrentLinkedDeque[Lease])
      extends AutoCloseable {
    private var open = true

    def close(): Unit = synchronized {
      if (open) {
        open = false
        idle.push(this)
      }
    }
  }
}
