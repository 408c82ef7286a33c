package colstash.spark.internal.records

/** How a class is taken apart. */
private[records] sealed trait Kind {

  /** That of the shapes that it is stored in. */
  def name: String
}

private[records] object Kind {

  /** A class with nothing inside it to learn. */
  final case class Leaf(shape: Shape, fits: AnyRef => Boolean = _ => true) extends Kind {
    def name: String = shape.name
  }

  final case class Record(recordClass: RecordClass) extends Kind {
    def name: String = recordClass.runtimeClass.getName
  }

  final case class ArrayOf(arrayClass: Class[_]) extends Kind {
    def name: String = arrayClass.getName
  }

  final case class Collection(collectionType: CollectionType) extends Kind {
    def name: String = collectionType.name
  }
}
