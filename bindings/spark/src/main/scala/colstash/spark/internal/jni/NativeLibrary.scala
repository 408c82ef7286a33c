package colstash.spark.internal.jni

import java.io.IOException
import java.nio.file.{Files, StandardCopyOption}

import colstash.spark.ColstashException
import colstash.spark.internal.Using

/** Loads the native library from inside the jar. */
private[colstash] object NativeLibrary {

  /** The system property that names where the library is unpacked, if not `java.io.tmpdir`. */
  private val DirectoryProperty = "colstash.tmpdir"

  private var loaded = false

  /** Call this before touching Native, whose initializer could only fail with an Error. */
  def load(): Unit = synchronized {
    if (!loaded) {
      unpackAndLoad(resourceFor(sys.props("os.name"), sys.props("os.arch")))
      loaded = true
    }
  }

  def resourceFor(system: String, processor: String): String = {
    val machine = if (processor == "amd64") "x86_64" else processor
    val platform = s"${system.toLowerCase(java.util.Locale.ROOT)}-$machine"
    val resource = s"/colstash/spark/native/$platform/libcolstash_jni.so"
    if (getClass.getResource(resource) == null) {
      throw new ColstashException(
        s"this colstash jar has no native library for $platform. colstash runs on Linux, on " +
          "x86_64 and aarch64. The jars of ./dev dist and of its wheels have both libraries, and " +
          "that of ./dev jar only the one for the machine that built it")
    }
    resource
  }

  private def unpackAndLoad(resource: String): Unit = {
    val directory = sys.props.getOrElse(DirectoryProperty, sys.props("java.io.tmpdir"))
    try {
      // A file of its own, because the JVM gives each library file to one class loader only.
      val file = Files.createTempFile(java.nio.file.Path.of(directory), "libcolstash_jni", ".so")
      try {
        Using.resource(getClass.getResourceAsStream(resource)) { library =>
          Files.copy(library, file, StandardCopyOption.REPLACE_EXISTING)
        }
        System.load(file.toAbsolutePath.toString)
      } finally Files.delete(file)
    } catch {
      case cause @ (_: IOException | _: UnsatisfiedLinkError) =>
        throw new ColstashException(
          s"cannot load colstash's native library from $directory: $cause. If that directory is " +
            s"full, read-only or mounted noexec, name another with -D$DirectoryProperty=DIR. If " +
            "the system's glibc is too old, use a jar of ./dev dist, which needs only glibc 2.28",
          cause
        )
    }
  }
}
