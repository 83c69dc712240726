/* gb-dump-printer.h: the header and the rows of a dump, as text. */
#pragma once

#include "analysis/trace/gb-trace.h"

#include <stdio.h>

typedef struct
{
  const char *name;
  guint64 time; /* microseconds */
  GbKey key;    /* its traits give the heap, the path and any text */
  guint64 address;
  guint64 size;
  guint64 metadata; /* a realloc's old address, or a hard fault's offset in its file */
  guint64 old_size;
  guint32 flags;
} GbDumpRow;

typedef struct GbDumpPrinter GbDumpPrinter;

/* Prints the header.  xperf has no row for the end of a contiguous block, so ours, and the
 * addresses that it needs, appear only if the trace @places_contiguous blocks. */
GbDumpPrinter *gb_dump_printer_new (GbTrace *trace, const char *name, gboolean places_contiguous,
                                    FILE *stream);
void gb_dump_printer_free (GbDumpPrinter *self);

/* Says where an image lies, so that its frames can be given their addresses. */
void gb_dump_printer_place_image (GbDumpPrinter *self, const GbKey *key, guint64 address);

/* Prints @row and its stack.  Its name is one of xperf's, or that of an event of the trace. */
void gb_dump_printer_print (GbDumpPrinter *self, const GbDumpRow *row);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbDumpPrinter, gb_dump_printer_free)
