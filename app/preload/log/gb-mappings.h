/* gb-mappings.h: logs the address space.  The importer works out what it commits. */
#pragma once

#include "preload/stream/gb-stream.h"

#pragma GCC visibility push(hidden)

/* Where the records of one call go. */
typedef struct
{
  GbRecordStream *stream;
  uint8_t *scratch; /* GB_PAYLOAD_LIMIT bytes; a record's path is at GB_MAP_PATH (scratch) */
  uint32_t stack;
} GbMapLog;

#define GB_MAP_PATH(scratch) ((char *) (scratch) + sizeof (GbMapRecord))

/* The main stack is logged down to here; 0 if it is not logged. */
extern uintptr_t gb_mappings_stack_low;

/* Whether every call that glibc makes itself is seen, and the program is no sanitizer's. */
extern bool gb_mappings_whole;

void gb_mappings_put (const GbMapLog *log, uint64_t stamp, GbMapRecord record, uintptr_t address,
                      size_t size, size_t path_length);

/* Logs all that is mapped, for a new process.  @text has GB_MAPS_SCRATCH bytes. */
void gb_mappings_list (const GbMapLog *log, char *text);

/* Logs that the main stack has grown to hold @address. */
void gb_mappings_grow_stack (const GbMapLog *log, uintptr_t address);

/* Logs how far the main stack has grown in the end.  Returns the kernel's figure for what the
 * program commits, or 0 if there is none to compare with. */
uint64_t gb_mappings_finish (const GbMapLog *log, char *text);

#pragma GCC visibility pop
