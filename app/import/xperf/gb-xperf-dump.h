/* gb-xperf-dump.h: the rows of one xperf text dump, whole or in excerpt. */
#pragma once

#include "base/io/gb-input.h"
#include "import/xperf/gb-xperf-layout.h"
#include "store/gb-writer.h"

typedef struct GbXperfDump GbXperfDump;

/* An event's row or a Stack row.  It lasts until the next is read. */
typedef struct
{
  GbXperfLayout *layout;
  guint64 time;       /* microseconds from the dump's start */
  const char *fields; /* those after the time, from its comma on */
  const char *end;
} GbXperfLine;

/* What the lines that are not rows have told so far. */
typedef struct
{
  guint64 start;      /* microseconds since 1601, or 0 */
  guint64 whole_from; /* microseconds from the start */
  gboolean is_own;    /* Goldbar wrote it */
} GbXperfHeading;

gboolean gb_xperf_probe (const guint8 *head, gsize length);

/* Borrows its arguments.  With a @writer, it passes on the dump's properties and gaps. */
GbXperfDump *gb_xperf_dump_new (GbInput *input, GbStrings *strings, GbWriter *writer);
void gb_xperf_dump_free (GbXperfDump *self);

const GbXperfHeading *gb_xperf_dump_get_heading (GbXperfDump *self);

/* NULL at the end, or with @error set. */
const GbXperfLine *gb_xperf_dump_next (GbXperfDump *self, GError **error);

/* Says that the last row's fields could not be used.  FALSE if the dump must be refused for it. */
gboolean gb_xperf_dump_reject (GbXperfDump *self, GError **error);

/* Warns of what was wrong with its lines, or refuses it.  @has_events tells if any row counted. */
gboolean gb_xperf_dump_report (GbXperfDump *self, gboolean has_events, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbXperfDump, gb_xperf_dump_free)
