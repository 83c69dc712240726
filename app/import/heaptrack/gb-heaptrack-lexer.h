/* gb-heaptrack-lexer.h: a heaptrack file's lines, with the numbers of the usual ones read ahead.
 *
 * Nearly every line is an event, a node or a kind, written in one way.  A thread of its own reads
 * those, while the importer works on the run of lines before.  The text is handed on too, so the
 * importer may always pass over what was read for it.
 */
#pragma once

#include "base/io/gb-input.h"

/* A "t" or "a" line. */
typedef struct
{
  guint32 n_events_before; /* in its run */
  guint32 type;
  guint32 fields[2];
} GbHeaptrackDefinition;

/* Usual lines that follow one another.  Its events and definitions follow those of the one before.
 */
typedef struct
{
  guint32 start; /* in the text */
  guint32 end;
  guint32 events_end;
  guint32 definitions_end;
} GbHeaptrackStretch;

typedef struct
{
  GString *text;          /* whole lines, each with its LF */
  gboolean is_unfinished; /* the file's last line, whose LF was missing */
  GArray *stretches;
  GArray *definitions;
  guint n_definitions; /* in use */
  GArray *events;      /* guint32: a kind, doubled, plus 1 for a free */
} GbHeaptrackRun;

typedef struct GbHeaptrackLexer GbHeaptrackLexer;

/* Until it is freed, no one else may read @input. */
GbHeaptrackLexer *gb_heaptrack_lexer_new (GbInput *input);
void gb_heaptrack_lexer_free (GbHeaptrackLexer *self);

/* Valid until the next call.  NULL at the end or with @error set, after which there must be none.
 */
const GbHeaptrackRun *gb_heaptrack_lexer_next (GbHeaptrackLexer *self, GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbHeaptrackLexer, gb_heaptrack_lexer_free)
