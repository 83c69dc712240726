/* gb-tabs.h: the tabs of an open trace, of which there is always at least one.
 *
 * Signal: "changed" (), when another tab is in sight or something that is saved has changed.
 */
#pragma once

#include "ui/tab/gb-analysis-tab.h"

#define GB_TYPE_TABS (gb_tabs_get_type ())
G_DECLARE_FINAL_TYPE (GbTabs, gb_tabs, GB, TABS, GtkBox)

/* Borrows @session, and adds its actions to @actions, which must be the group "tabs". */
void gb_tabs_bind (GbTabs *self, GbSession *session, GActionMap *actions);

/* The tab in sight, or NULL if that is a page. */
GbAnalysisTab *gb_tabs_get_analysis (GbTabs *self);

/* The pane that keys and menus act on, or NULL. */
GbPane *gb_tabs_get_pane (GbTabs *self);

/* The ids of the page or the graphs in sight. */
GStrv gb_tabs_list_shown (GbTabs *self);

void gb_tabs_save (GbTabs *self, GKeyFile *state);

/* Shows the saved tabs, and in one more the GbViews that a command line @asked for, if any. */
void gb_tabs_restore (GbTabs *self, GKeyFile *state, GPtrArray *asked);
