/* gb-workspace.h: all that a window shows of one session: the sidebar, the tabs and the status
 * line. */
#pragma once

#include "ui/model/gb-session.h"

#define GB_TYPE_WORKSPACE (gb_workspace_get_type ())
G_DECLARE_FINAL_TYPE (GbWorkspace, gb_workspace, GB, WORKSPACE, GtkBox)

/* Gives @window the action groups "trace", "tabs" and "pane" until gb_workspace_close(). */
GbWorkspace *gb_workspace_new (GbSession *session, GtkWidget *window);

/* Call once it is in the window.  Shows the saved tabs, and the GbViews that were @asked for. */
void gb_workspace_restore (GbWorkspace *self, GKeyFile *state, GPtrArray *asked);
GKeyFile *gb_workspace_dup_state (GbWorkspace *self);

/* Saves where the user was. */
void gb_workspace_close (GbWorkspace *self);

/* A narrow window starts without the sidebar, which comes back when there is room. */
void gb_workspace_set_narrow (GbWorkspace *self, gboolean is_narrow);
