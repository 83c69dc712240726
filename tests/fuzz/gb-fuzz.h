/* gb-fuzz.h: what the fuzz targets share.
 *
 * A target takes any bytes.  A refusal is a pass; a crash, a leak, a GLib warning or a broken
 * invariant is a finding.
 */
#pragma once

#include "analysis/view/gb-view.h"

/* The whole numbers that choose among questions are drawn from the input, so a finding repeats. */
GRand *gb_fuzz_new_rand (GBytes *bytes);

/* A path in the scratch folder, at which there is no file. */
char *gb_fuzz_new_path (const char *name);

/* Writes the file @name in the scratch folder, with any folders above it, and returns its path. */
char *gb_fuzz_write_file (const char *name, GBytes *bytes);

/* @bytes up to the first NUL. */
char *gb_fuzz_dup_text (GBytes *bytes);

/* The GBytes of the parts of an input, which lines of "--" divide. */
GPtrArray *gb_fuzz_split (GBytes *bytes);

/* Checks that a call that did not succeed said why, and clears @error. */
void gb_fuzz_check_outcome (gboolean succeeded, GError **error);

/* NULL if the trace is refused.  What the writer finishes must open. */
GbStore *gb_fuzz_import (GBytes *bytes);

/* Imports a trace, which may be refused, and now and then asks it questions. */
void gb_fuzz_import_and_ask (GBytes *bytes);

/* The same for a capture that holds only one side record, of this GbSideKind. */
void gb_fuzz_import_side (guint kind, const guint8 *data, gsize length);

/* The stores of the seed traces, imported once. */
GPtrArray *gb_fuzz_get_examples (void);

/* Asks a table or two of @store for rows, a pivot and a series.  If it is @sound, written by
 * Goldbar, then nothing may fail and the answers must agree with each other. */
void gb_fuzz_ask (GbStore *store, GRand *rand, gboolean sound);

/* Asks the one question, which may fail. */
void gb_fuzz_ask_view (GbTrace *trace, const GbView *view);

/* X (name): gb_fuzz_NAME() is a target, and "_" is spelled "-" on the command line. */
#define GB_FUZZ_TARGETS(X)                                                                         \
  X (etl)                                                                                          \
  X (lznt1)                                                                                        \
  X (xpress)                                                                                       \
  X (xpress_huffman)                                                                               \
  X (xperf)                                                                                        \
  X (heaptrack)                                                                                    \
  X (massif)                                                                                       \
  X (pprof)                                                                                        \
  X (jemalloc)                                                                                     \
  X (dhat)                                                                                         \
  X (perf_script)                                                                                  \
  X (snapshot)                                                                                     \
  X (capture)                                                                                      \
  X (capture_records)                                                                              \
  X (container)                                                                                    \
  X (chunk)                                                                                        \
  X (store)                                                                                        \
  X (pdb)                                                                                          \
  X (undecorate)                                                                                   \
  X (elf)                                                                                          \
  X (unpack)                                                                                       \
  X (symbol_path)                                                                                  \
  X (late_symbols)                                                                                 \
  X (proc)                                                                                         \
  X (perf_records)                                                                                 \
  X (query)                                                                                        \
  X (sql)                                                                                          \
  X (view)                                                                                         \
  X (presets)                                                                                      \
  X (profile)                                                                                      \
  X (stack_tags)                                                                                   \
  X (suppressions)

#define X(name) void gb_fuzz_##name (GBytes *bytes);
GB_FUZZ_TARGETS (X)
#undef X
