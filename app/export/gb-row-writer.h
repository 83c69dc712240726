/* gb-row-writer.h: flat rows as aligned text, CSV or JSON.
 *
 * Rows are streamed; text holds back its first rows to size the columns.  Nothing follows the
 * locale, and whatever a trace calls things stays text: see gb-escape.h.
 */
#pragma once

#include "analysis/pivot/gb-result.h"

#include <stdio.h>

typedef enum
{
  GB_FORMAT_TEXT,
  GB_FORMAT_CSV,
  GB_FORMAT_JSON, /* an array of objects */
} GbRowFormat;

typedef struct GbRowWriter GbRowWriter;

/* Reads "text", "csv" or "json"; NULL is text.  Anything else is a GB_ERROR_USAGE. */
gboolean gb_format_parse (GbRowFormat *self, const char *text, GError **error);

/* @names (NULL-terminated) head the columns.  @stream is borrowed. */
GbRowWriter *gb_row_writer_new (FILE *stream, GbRowFormat format, const char *const *names,
                                gint64 time_scale);
void gb_row_writer_free (GbRowWriter *self);

/* The next cell of the row.  A column's cells need not share a type. */
void gb_row_writer_add (GbRowWriter *self, const GbValue *value);
void gb_row_writer_add_real (GbRowWriter *self, double value);

/* A cell that is already written for people.  A number lines up on the right. */
void gb_row_writer_add_text (GbRowWriter *self, const char *text, gboolean is_number);

/* Both fail once the stream has. */
gboolean gb_row_writer_end_row (GbRowWriter *self, GError **error);
gboolean gb_row_writer_finish (GbRowWriter *self, GError **error);

/* FALSE once a write to @stream has failed. */
gboolean gb_stream_check (FILE *stream, GError **error);

/* All the rows of @result, headed by its field ids. */
gboolean gb_export_rows (FILE *stream, GbRowFormat format, GbResult *result, gint64 time_scale,
                         GError **error);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbRowWriter, gb_row_writer_free)
