/* gb-path-entry.h: a field for a path, with a button that browses.
 *
 * Property: "kind", which is "file", "folder" or "output".
 */
#pragma once

#include <gtk/gtk.h>

#define GB_TYPE_PATH_ENTRY (gb_path_entry_get_type ())
G_DECLARE_FINAL_TYPE (GbPathEntry, gb_path_entry, GB, PATH_ENTRY, GtkEntry)

/* With ~ expanded; NULL if it is empty. */
char *gb_path_entry_dup_path (GbPathEntry *self);

/* Names a new file after @stem, in the current folder or else at home, unless the user has typed
 * something else. */
void gb_path_entry_suggest (GbPathEntry *self, const char *stem);
