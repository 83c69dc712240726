/* gb-code-writer.h: writes to memory that is not writable. */
#pragma once

#include "preload/base/gb-base.h"

#pragma GCC visibility push(hidden)

typedef struct
{
  long fd; /* of /proc/self/mem, or negative */
} GbCodeWriter;

GbCodeWriter gb_code_writer_open (void);
void gb_code_writer_close (GbCodeWriter *self);

/* @protection is what the pages have, and keep. */
bool gb_code_writer_write (GbCodeWriter *self, uintptr_t address, const void *bytes, size_t length,
                           int protection);

#pragma GCC visibility pop
