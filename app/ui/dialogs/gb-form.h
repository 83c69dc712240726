/* gb-form.h: a dialog of labelled fields that may run a job, and the dialogs made that way.
 *
 * A dialog is a struct that starts with a GbForm.  Closing it cancels its jobs.
 */
#pragma once

#include "document/gb-worker.h"
#include "ui/widgets/gb-meter.h"
#include "ui/widgets/gb-widgets.h"
#include "ui/window/gb-window.h"

void gb_symbol_paths_dialog_show (GbWindow *window);
void gb_record_dialog_show (GbWindow *window);
void gb_snapshot_dialog_show (GbWindow *window);

typedef struct
{
  GbWindow *window;
  GtkWindow *dialog; /* once it is presented */
  GbWorker *worker;
  GtkWidget *content; /* holds the four below, in order */
  GtkWidget *fields;
  GtkWidget *mistake;
  GbMeter *meter; /* its Cancel button closes the dialog */
  GtkWidget *buttons;

  int n_rows;
  char *may_replace;
  GDestroyNotify clear;
} GbForm;

typedef enum
{
  GB_PATH_FILE,
  GB_PATH_FOLDER,
  GB_PATH_OUTPUT,
} GbPathKind;

/* Returns a zeroed dialog of @size bytes.  @clear, which may be NULL, runs as it closes. */
gpointer gb_form_new (GbWindow *window, gsize size, GDestroyNotify clear);

/* Labels have mnemonics.  With a NULL @label, @field takes the whole row; with "", its place. */
GtkWidget *gb_form_add_row (GbForm *self, const char *label, GtkWidget *field);
GtkWidget *gb_form_add_entry (GbForm *self, const char *label, const char *placeholder);
GtkWidget *gb_form_add_path (GbForm *self, const char *label, const char *placeholder,
                             GbPathKind kind);
void gb_form_add_hint (GbForm *self, const char *label, const char *text);

/* @clicked gets the form. */
GtkWidget *gb_form_add_button (GbForm *self, GtkWidget *box, const char *label, GCallback clicked);

/* Adds the default button, which Enter presses. */
void gb_form_present (GbForm *self, const char *title, const char *verb, GCallback accepted);

/* Shows plain @text, or nothing if it is NULL, and moves to @field unless that is NULL. */
void gb_form_complain (GbForm *self, GtkWidget *field, const char *text);

/* The path in @entry, with ~ expanded; NULL if it is empty. */
char *gb_form_dup_path (GtkWidget *entry);

/* A path named after @stem, in the current folder or else at home, where no file is yet. */
char *gb_form_suggest_output (const char *stem);

/* The absolute path in @entry.  NULL, after a complaint, if there is none or it is no plain file,
 * and the first time that it would replace one. */
char *gb_form_dup_output (GbForm *self, GtkWidget *entry);

/* Closes the dialog and opens the trace @path on the page @page_id, saying @message if given. */
void gb_form_open_result (GbForm *self, const char *path, const char *page_id, const char *message);
