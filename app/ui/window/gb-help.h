/* gb-help.h: the windows that list the keys, and what is known about the trace. */
#pragma once

#include "ui/model/gb-session.h"

/* Calls @func for each item of @menu and its submenus that has keys, with the label of its submenu.
 * Items give their keys as "accel" and "other-keys", parted by spaces. */
typedef void (*GbKeysFunc) (const char *section, GMenuItem *item, GStrv keys, gpointer data);
void gb_help_list_keys (GMenuModel *menu, GbKeysFunc func, gpointer data);

/* @menus end with a NULL. */
void gb_help_show_shortcuts (GtkWidget *owner, GMenuModel *const *menus);
void gb_help_show_properties (GtkWidget *owner, GbSession *session);
