/* Assertions for the C tests. The first that fails ends the program. */
#pragma once

#include "colstash/c.h"

#define CHECK(condition) check((condition), #condition, __FILE__, __LINE__)
#define OK(call) CHECK((call) == COLSTASH_OK)
/** The call must return `status`, and its message must contain `words`. */
#define FAILS(call, status, words) CHECK((call) == (status) && last_error_has(words))

/** Declares a struct that can grow, with every member at its default. */
#define SIZED(type, name) type name = {.struct_size = sizeof(type)}

void check(bool holds, const char* condition, const char* file, int line);
bool last_error_has(const char* words);

void test_blocks(void);
void test_files(void);
void test_store(void);
void test_datasets(void);
void test_jobs(void);
void test_directories(void);
void test_growth(void);
