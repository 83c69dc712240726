/* gb-form.h: a modal dialog of fields that may run a job.  Closing it cancels that.
 *
 * A template of one has a label "mistake".  Signals, after which the dialog closes:
 *   "saved" (const char *path)   a trace to open, or NULL
 *   "recording" (GbRecordRun *)  one whose program runs, or has run
 */
#pragma once

#include "document/gb-worker.h"
#include "ui/dialogs/gb-path-entry.h"
#include "ui/model/gb-record-run.h"
#include "ui/widgets/gb-widgets.h"

#define GB_TYPE_FORM (gb_form_get_type ())
#define GB_FORM(object) G_TYPE_CHECK_INSTANCE_CAST (object, GB_TYPE_FORM, GbForm)

typedef struct
{
  GtkWindow parent_instance;

  GtkWidget *mistake;
  GbWorker *worker;
  GbRecordRun *run; /* while it is starting */
  char *may_replace;
} GbForm;

typedef struct
{
  GtkWindowClass parent_class;
} GbFormClass;

GType gb_form_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbForm, g_object_unref)

/* Call from init, in place of gtk_widget_init_template(). */
void gb_form_init_template (gpointer self);

/* Shows plain @text, or nothing if it is NULL, and moves to @field unless that is NULL. */
void gb_form_complain (gpointer self, gpointer field, const char *text);

/* The absolute path in @entry.  NULL, after a complaint, if there is none or it is no plain file,
 * and the first time that it would replace one. */
char *gb_form_dup_output (gpointer form, GbPathEntry *entry);

/* Stays open until the program runs, so that a mistake can be mended. */
void gb_form_record (gpointer form, const GbRecordOptions *options, const char *output);

/* Emits @signal and closes. */
void gb_form_finish (gpointer self, const char *signal, gconstpointer argument);
