/* gb-explorer.h: the Graph Explorer: the pages of a trace, and a thumbnail for each of its graphs.
 *
 * A click activates an action of the group "tabs", and a drag carries the graph's id as a
 * GtkStringObject.
 */
#pragma once

#include "ui/model/gb-session.h"

#define GB_TYPE_EXPLORER (gb_explorer_get_type ())
G_DECLARE_FINAL_TYPE (GbExplorer, gb_explorer, GB, EXPLORER, GtkBox)

/* Borrows @session. */
void gb_explorer_bind (GbExplorer *self, GbSession *session);

/* Marks the pages and graphs with those @ids as the ones in sight. */
void gb_explorer_mark (GbExplorer *self, GStrv ids);
