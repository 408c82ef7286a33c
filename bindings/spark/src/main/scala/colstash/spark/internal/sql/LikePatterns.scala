package colstash.spark.internal.sql

/** Spark's patterns for LIKE as the core's. Spark matches decoded text, and the core its bytes. */
private[sql] object LikePatterns {

  /** What Spark decodes bytes that are not UTF-8 to. */
  private val Replacement = '\uFFFD'

  /**
   * One that matches all that Spark's does and, if `exact`, no more. The two count characters
   * differently in text that is not UTF-8, so a `_` is loosened to a `%`.
   */
  def apply(pattern: String, escape: Char, exact: Boolean): Option[String] = {
    val characters = pattern.iterator
    val translated = new StringBuilder
    var isLoose = pattern.exists(_.isSurrogate) // Spark's own answer depends on its version
    var isValid = !pattern.contains(Replacement)
    while (characters.hasNext) {
      characters.next() match {
        case `escape` =>
          val plain = if (characters.hasNext) Seq(characters.next()) else Nil
          isValid &&= plain.exists(Set('%', '_', escape)) // Spark reports it
          translated.append('\\').appendAll(plain)
        case '_' =>
          isLoose = true
          translated.append('%')
        case '\\' => translated.append("\\\\")
        case other => translated.append(other)
      }
    }
    if (isValid && !(exact && isLoose)) Some(translated.result()) else None
  }
}
