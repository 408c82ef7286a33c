package colstash.spark.servers

import java.util.UUID

/** Through S3A, on the server that `./dev test more servers` has started. */
final class OnS3 extends FileSystemContract {
  protected lazy val base: String = s"s3a://${sys.env("COLSTASH_S3_BUCKET")}/${UUID.randomUUID}"

  // With all of these given, the SDK asks nobody else for a region or for credentials.
  protected def hadoop: Map[String, String] = Map(
    "fs.s3a.endpoint" -> sys.env("COLSTASH_S3_ENDPOINT"),
    "fs.s3a.endpoint.region" -> "us-east-1",
    "fs.s3a.cross.region.access.enabled" -> "false",
    "fs.s3a.path.style.access" -> "true",
    "fs.s3a.connection.ssl.enabled" -> "false",
    "fs.s3a.aws.credentials.provider" -> "org.apache.hadoop.fs.s3a.SimpleAWSCredentialsProvider",
    "fs.s3a.access.key" -> sys.env("COLSTASH_S3_KEY"),
    "fs.s3a.secret.key" -> sys.env("COLSTASH_S3_SECRET"),
    "fs.s3a.buffer.dir" -> sys.props("java.io.tmpdir")
  )
}
