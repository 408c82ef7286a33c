package colstash.spark.internal.sql

import org.apache.spark.sql.connector.read.SupportsPushDownRequiredColumns
import org.apache.spark.sql.internal.connector.SupportsPushDownCatalystFilters

/** A builder to which Spark gives the columns that a query needs, and Catalyst's filters. */
private[sql] abstract class CatalystScanBuilder
    extends SupportsPushDownRequiredColumns
    with SupportsPushDownCatalystFilters
