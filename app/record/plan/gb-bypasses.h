/* gb-bypasses.h: finds where a module's code reaches an allocator without passing a hook.
 *
 * Each function looks at the targets that have been found so far, and remarks on the first bypass.
 */
#pragma once

#include "record/plan/gb-target.h"

/* Copies of the targets from @first on, as far as the file has debugging information. */
void gb_bypasses_find_inlined (GbTargetSearch *search, guint first);

/* Copies of jemalloc's, mimalloc's or tcmalloc's functions, which call their slow paths. */
void gb_bypasses_find_slow_paths (GbTargetSearch *search);

/* For a stripped jemalloc, which exports only the names that glibc has too. */
void gb_bypasses_find_nameless_entries (GbTargetSearch *search);

/* A global allocator of Rust that takes its blocks from no other allocator. */
void gb_bypasses_find_rust_allocator (GbTargetSearch *search);
