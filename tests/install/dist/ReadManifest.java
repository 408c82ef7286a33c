package colstash.spark.internal.jni;

import colstash.spark.ColstashException;
import java.nio.file.Files;
import java.nio.file.Path;

/** Loads a jar's native library, which then reads a manifest and refuses a damaged one. */
public final class ReadManifest {
  public static void main(String[] arguments) throws Exception {
    byte[] manifest = Files.readAllBytes(Path.of(arguments[0]));
    Native.manifestRead(manifest);
    manifest[manifest.length / 2] ^= 1;
    try {
      Native.manifestRead(manifest);
    } catch (ColstashException expected) {
      System.out.println("read and refused on " + System.getProperty("os.arch"));
    }
  }
}
