/* Values, filters and scans. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "colstash/arrow_abi.h"
#include "colstash/c/status.h"
#include "colstash/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t colstash_value_kind;
enum {
  COLSTASH_NULL = 0,
  COLSTASH_BOOL = 1,
  COLSTASH_INT64 = 2,
  COLSTASH_UINT64 = 3, /**< As a result, only for what does not fit COLSTASH_INT64. */
  COLSTASH_DOUBLE = 4,
  COLSTASH_DECIMAL = 5,
  COLSTASH_STRING = 6,  /**< Text or binary. */
  COLSTASH_INSTANT = 7, /**< A timestamp or a date, counted from 1970-01-01. */
  COLSTASH_TIME_OF_DAY = 8,
  COLSTASH_DURATION = 9
};

typedef int32_t colstash_time_unit;
enum {
  COLSTASH_SECOND = 0,
  COLSTASH_MILLISECOND = 1,
  COLSTASH_MICROSECOND = 2,
  COLSTASH_NANOSECOND = 3
};

/** An operand of a filter, or a result. */
typedef struct colstash_value {
  colstash_value_kind kind;
  union {
    bool boolean;
    int64_t int64;
    uint64_t uint64;
    double float64;
    /** A 256-bit integer, least significant word first, divided by 10 to the power `scale`. */
    struct {
      uint64_t words[4];
      int32_t scale;
    } decimal;
    /** A result's bytes are followed by a 0. */
    struct {
      const char* data;
      size_t size;
    } string;
    struct {
      int64_t count;
      colstash_time_unit unit;
    } time;
  } as;
} colstash_value;

/** Frees the string, if any, of a value that colstash filled in, and makes the value null. */
COLSTASH_API void colstash_value_clear(colstash_value* value);

typedef int32_t colstash_op;
enum {
  COLSTASH_EQUAL = 0,
  COLSTASH_NOT_EQUAL = 1,
  COLSTASH_LESS = 2,
  COLSTASH_LESS_EQUAL = 3,
  COLSTASH_GREATER = 4,
  COLSTASH_GREATER_EQUAL = 5,
  COLSTASH_IN = 6,
  COLSTASH_IS_NULL = 7,
  COLSTASH_IS_NOT_NULL = 8,
  COLSTASH_STARTS_WITH = 9,
  COLSTASH_BETWEEN = 10, /**< Takes two operands, and includes both. */
  COLSTASH_NOT_IN = 11,
  COLSTASH_ENDS_WITH = 12,
  COLSTASH_CONTAINS = 13,
  COLSTASH_LIKE = 14, /**< SQL's, with `%`, `_`, and a backslash to escape them. */
  /* These join conditions. */
  COLSTASH_ALL_OF = 15,
  COLSTASH_ANY_OF = 16,
  COLSTASH_NONE_OF = 17
};

/** A test of one column. A name that no column has is read as a path through records, such as
 * "address.city". Nulls follow SQL's logic, -0.0 equals 0.0, NaN equals NaN and is above every
 * number, and strings compare by bytes.
 *
 * Or a join, such as `{NULL, COLSTASH_ANY_OF, NULL, 2}`, of the `operand_count` conditions that
 * follow it in its filter. Each of those may be a join, followed by its own. Joins nest at most 256
 * deep, and hold at most 2,000,000 tests. */
typedef struct colstash_condition {
  const char* column;
  colstash_op op;
  const colstash_value* operands;
  size_t operand_count;
} colstash_condition;

/** Conditions that must all hold. `condition_count` is the length of the array, so it counts those
 * within joins too. Wherever a filter is taken, NULL keeps every row. */
typedef struct colstash_filter {
  const colstash_condition* conditions;
  size_t condition_count;
} colstash_filter;

/** These skip nulls; with no value to work on, the result is null. Sums of integers and decimals
 * are exact: one that is too large for 64 bits is a COLSTASH_DECIMAL. */
typedef int32_t colstash_aggregate;
enum { COLSTASH_SUM = 0, COLSTASH_MIN = 1, COLSTASH_MAX = 2 };

/** Lets `as` be wider than what is stored, as a dataset's schema may be wider than a block's: what
 * the block lacks is null, and numbers and times are converted. */
#define COLSTASH_SCAN_WIDEN 1U
/** Gives the top-level text columns that have few distinct values as dictionaries with int32
 * indices, and does not expand them. Which they are depends on the data alone. */
#define COLSTASH_SCAN_DICTIONARIES 2U

/** Copied when the scan is opened. */
typedef struct colstash_scan_options {
  size_t struct_size;
  /** The columns to decode, in this order. NULL means all, and a list of none gives row counts. */
  const char* const* columns;
  size_t column_count;
  /** May test columns that are not decoded. */
  const colstash_filter* filter;
  /** The most rows in a batch. The default is a whole chunk. */
  size_t batch_rows;
  /** Read the records as this type, matching fields by name. */
  const struct ArrowSchema* as;
  /** Any of COLSTASH_SCAN_WIDEN and COLSTASH_SCAN_DICTIONARIES, or 0. */
  uint64_t flags;
  /** The most rows to yield, of those that pass the filter. NULL means all. */
  const uint64_t* limit;
} colstash_scan_options;

typedef struct colstash_scan_stats {
  size_t struct_size;
  uint64_t chunks_read;
  uint64_t chunks_skipped; /**< Ruled out by their bounds, and never touched. */
  uint64_t rows;           /**< Yielded so far. */
} colstash_scan_stats;

/** One pass over some rows, for one thread at a time. It pins what it reads, and decodes nothing
 * until it is pulled. Its batches are not charged, and outlive it, the block and the store. */
typedef struct colstash_scan colstash_scan;

COLSTASH_API colstash_status colstash_scan_schema(const colstash_scan* scan,
                                                  struct ArrowSchema* schema);
/** The next record batch. At the end, `batch->release` is NULL. Once it has failed, it fails the
 * same way again: a scan is never silently short. */
COLSTASH_API colstash_status colstash_scan_next(colstash_scan* scan, struct ArrowArray* batch);
/** The batches not yet read, as a stream that shares the scan's position and may outlive it. */
COLSTASH_API colstash_status colstash_scan_stream(colstash_scan* scan,
                                                  struct ArrowArrayStream* stream);
COLSTASH_API colstash_status colstash_scan_get_stats(const colstash_scan* scan,
                                                     colstash_scan_stats* stats);
COLSTASH_API void colstash_scan_free(colstash_scan* scan);

#ifdef __cplusplus
}
#endif
