/* gb-presets.h: named views, built in and the user's own.
 *
 * A preset is a group of a key file, as gb_view_save() writes it.  The built-in ones are the files
 * of data/presets, compiled in; the user's are in their configuration folder.
 */
#pragma once

#include "analysis/view/gb-view.h"

/* The GbViews offered for @table: its default first, the user's last.  A broken file of the user's
 * adds a sentence to @warnings, which may be NULL. */
GPtrArray *gb_presets_list (const GbTable *table, GPtrArray *warnings);

/* Ignores case.  A NULL @name is the table's default.  The error lists the names. */
GbView *gb_presets_find (const GbTable *table, const char *name, GError **error);

/* Saves @view, without its range, under its name. */
gboolean gb_presets_save (const GbView *view, GError **error);
gboolean gb_presets_is_users (const GbView *view);
gboolean gb_presets_delete (const GbView *view, GError **error);

/* The table that says most about @trace, to show first. */
const GbTable *gb_presets_choose_table (GbTrace *trace);
