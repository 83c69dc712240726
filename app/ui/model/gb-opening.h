/* gb-opening.h: a trace on its way to a window.  It needs no display, so it can begin before GTK.
 */
#pragma once

#include "document/gb-worker.h"
#include "ui/model/gb-rules.h"

typedef struct
{
  char *path;
  const GbTable *table;
  GbViewOptions options;
  GbProgress *progress;
  GbWorker *worker;

  /* The outcome: an error, or the rest. */
  GError *error;
  GbDocument *document;
  GKeyFile *state;
  GbViewOptions rules;
  GPtrArray *notes;
  GPtrArray *views; /* what the command line asked for */
  GError *mistake;  /* in that */
} GbOpening;

/* Begins to read at once. */
GbOpening *gb_opening_new (const char *path);

/* Calls @done, with nothing but @data, when the outcome is there.  Takes over the contents of
 * @options, and @state, which stands in for the saved one.  These and @table may be NULL. */
void gb_opening_await (GbOpening *self, const GbTable *table, GbViewOptions *options,
                       GKeyFile *state, GbJobDone done, gpointer data);

/* Why @path could not be opened, naming it unless @error does. */
char *gb_opening_describe_error (const char *path, const GError *error);

/* Cancels it, if it is not done. */
void gb_opening_free (GbOpening *self);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbOpening, gb_opening_free)
