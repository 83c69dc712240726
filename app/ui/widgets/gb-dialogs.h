/* gb-dialogs.h: the window's plain dialogs.  What GTK deprecates after 4.8 is used only here.
 *
 * Each belongs to the window of @owner, and calls back only on success and while @owner lives.
 */
#pragma once

#include <gtk/gtk.h>

typedef void (*GbFileChosen) (gpointer data, const char *path);

/* File dialogs of @window start beside the file @path, or with NULL in the working folder. */
void gb_dialog_set_folder (GtkWindow *window, const char *path);

/* @patterns ("*.etl *.zip") are offered under @filter_name, beside all files; both may be NULL. */
void gb_dialog_open_file (GtkWidget *owner, const char *title, const char *filter_name,
                          const char *patterns, GbFileChosen chosen, gpointer data);
void gb_dialog_save_file (GtkWidget *owner, const char *title, const char *suggested_name,
                          GbFileChosen chosen, gpointer data);
void gb_dialog_choose_folder (GtkWidget *owner, const char *title, GbFileChosen chosen,
                              gpointer data);

/* Returns FALSE with @error set to keep the dialog open. */
typedef gboolean (*GbTextEntered) (GtkWidget *owner, const char *text, GError **error);

/* Asks for one line.  @verb, with a mnemonic, labels the button. */
void gb_dialog_ask (GtkWidget *owner, const char *title, const char *question, const char *text,
                    const char *verb, GbTextEntered entered);

/* Presents a modal window that Escape closes.  @content scrolls once it is higher than a small
 * screen. */
GtkWindow *gb_dialog_present_scrolled (GtkWidget *owner, const char *title, GtkWidget *content,
                                       int width);

void gb_dialog_show_about (GtkWidget *owner);
