/* gb-maps-file.h: reads /proc/self/maps. */
#pragma once

#include "preload/base/gb-base.h"

#pragma GCC visibility push(hidden)

#define GB_MAPS_SCRATCH 8192

typedef struct
{
  uintptr_t start;
  uintptr_t end;
  uint32_t flags;   /* GbMapFlags */
  const char *path; /* empty unless it is a file's */
} GbMapsLine;

/* Returns false to stop. */
typedef bool (*GbMapsFunc) (const GbMapsLine *line, void *data);

/* @scratch has GB_MAPS_SCRATCH bytes.  False if the file could not be read. */
bool gb_maps_file_read (char *scratch, GbMapsFunc func, void *data);

#pragma GCC visibility pop
