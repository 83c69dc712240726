/* gb-widgets.h: small widgets and menu items that the window's pages share.  Texts are plain. */
#pragma once

#include <gtk/gtk.h>

/* Left-aligned, and shortened where there is no room.  @css_class may be NULL. */
GtkWidget *gb_widget_new_label (const char *text, const char *css_class);

/* The same, but wrapped. */
GtkWidget *gb_widget_new_paragraph (const char *text, const char *css_class);

/* Takes text that need not be UTF-8, or NULL. */
void gb_widget_set_text (GtkWidget *label, const char *text);

/* Gives @widget its accessible name. */
void gb_widget_set_name (GtkWidget *widget, const char *name);

/* Keeps a page of a stack or a notebook from screen readers while another is in sight.  Returns
 * @page. */
GtkWidget *gb_widget_mute_while_covered (GtkWidget *page);

/* A flat button whose tooltip and accessible name are @name. */
GtkWidget *gb_widget_new_icon_button (const char *icon, const char *name);

/* A box of the widgets that follow, up to a NULL.  @css_class may be NULL. */
GtkWidget *gb_widget_new_box (GtkOrientation orientation, int spacing, const char *css_class,
                              ...) G_GNUC_NULL_TERMINATED;
void gb_widget_clear_box (GtkWidget *box);

/* Wraps @child so that it is always as wide as it likes, and as high as that width needs.  Newer
 * GTKs otherwise hold a grid of wrapped text to the height of its least width, and complain. */
GtkWidget *gb_widget_keep_natural_width (GtkWidget *child);

/* A centred box with a heading and a sentence on what to do next.  More may be appended. */
GtkWidget *gb_widget_new_empty_state (const char *title, const char *advice);

/* Appends an item with a string @target, and a mnemonic that no other item of @menu has. */
void gb_widget_append_item (GMenu *menu, const char *text, const char *action, const char *target,
                            const char *accelerator);

/* @text with such a mnemonic. */
char *gb_widget_dup_mnemonic (GMenuModel *menu, const char *text);

/* Shows @menu at a point of @parent, which gets the focus back.  @parent must call
 * gb_widget_drop_menu() as it is disposed. */
void gb_widget_popup (GtkWidget *parent, GMenuModel *menu, double x, double y);
void gb_widget_drop_menu (GtkWidget *parent);
gboolean gb_widget_has_open_menu (GtkWidget *parent);

/* As gb_widget_popup(), for a menu that has widgets of its own.  Takes @popover. */
void gb_widget_show_popover (GtkWidget *parent, GtkWidget *popover, double x, double y);

/* Keeps GTK from dropping a quick click anywhere in @window. */
void gb_widget_guard_clicks (GtkWidget *window);

/* For display, with the home folder as ~. */
char *gb_widget_dup_folder (const char *path);
