/* gb-widgets.h: small helpers for widgets and menus.  Texts are plain, and need not be UTF-8. */
#pragma once

#include <adwaita.h>

/* @path is that of a .ui file in app/ui. */
#define gb_template_use(klass, path)                                                               \
  gtk_widget_class_set_template_from_resource (GTK_WIDGET_CLASS (klass),                           \
                                               "/org/goldbar/Goldbar/" path)
#define gb_template_bind(klass, Type, member)                                                      \
  gtk_widget_class_bind_template_child (GTK_WIDGET_CLASS (klass), Type, member)

/* Calls @func with @observer first, for as long as that object lives. */
#define gb_observe(object, signal, func, observer)                                                 \
  g_signal_connect_object (object, signal, G_CALLBACK (func), observer, G_CONNECT_SWAPPED)

/* Left-aligned, and shortened where there is no room.  @css_class may be NULL. */
GtkWidget *gb_widget_new_label (const char *text, const char *css_class);

/* The same, but wrapped. */
GtkWidget *gb_widget_new_paragraph (const char *text, const char *css_class);

/* @text may be NULL.  The second also hides a label that has none. */
void gb_widget_set_text (GtkWidget *label, const char *text);
void gb_widget_show_text (GtkWidget *label, const char *text);

/* @text made fit for a tooltip.  GTK wraps none that has several lines, nor within a word. */
char *gb_widget_dup_tip (const char *text);

/* Gives @widget its accessible name. */
void gb_widget_set_name (GtkWidget *widget, const char *name);
void gb_widget_set_class (GtkWidget *widget, const char *css_class, gboolean wanted);
gboolean gb_widget_holds_focus (GtkWidget *widget);

/* Call before removing @widget: GTK would keep it alive as the focus. */
void gb_widget_release_focus (GtkWidget *widget);

/* Keeps a page from screen readers while another is in sight.  Returns @page. */
GtkWidget *gb_widget_mute_while_covered (GtkWidget *page);

/* A box of the widgets that follow, up to a NULL.  @css_class may be NULL. */
GtkWidget *gb_widget_new_box (GtkOrientation orientation, int spacing, const char *css_class,
                              ...) G_GNUC_NULL_TERMINATED;
void gb_widget_clear_box (GtkWidget *box);

/* GTK would make the button's contents anew even for the same @label. */
void gb_widget_set_menu_label (GtkMenuButton *button, const char *label);

/* Appends an item with a string @target, and a mnemonic that no other item of @menu has. */
void gb_widget_append_item (GMenu *menu, const char *text, const char *action, const char *target);

/* The start of @text, with such a mnemonic. */
char *gb_widget_dup_mnemonic (GMenuModel *menu, const char *text);

/* Appends to a drop-down over a GtkStringList. */
void gb_widget_add_choice (GtkDropDown *drop_down, const char *text);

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
