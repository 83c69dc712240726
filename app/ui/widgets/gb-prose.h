/* gb-prose.h: read-only paragraphs that can be selected.  Styles are tags, never markup. */
#pragma once

#include <gtk/gtk.h>

#define GB_TYPE_PROSE (gb_prose_get_type ())
G_DECLARE_FINAL_TYPE (GbProse, gb_prose, GB, PROSE, GtkTextView)

void gb_prose_clear (GbProse *self);

/* Appends a paragraph.  @style is NULL, "title", "heading", "dim", "place" or "hot". */
void gb_prose_add (GbProse *self, const char *style, const char *format, ...) G_GNUC_PRINTF (3, 4);
