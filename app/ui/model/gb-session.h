/* gb-session.h: an open trace with its rules, notes and symbols, which all widgets of a window
 * share.
 *
 * Properties, all read-only:
 *   "trace"             replaced when symbols, rules or a running recording bring something new
 *   "growing"           a flag: the trace is a recording in progress, which the session follows
 *   "rules"
 *   "symbol-statuses"
 *   "symbols-progress"  the GbProgress of a search for symbols, or NULL
 *   "saving-progress"
 *
 * Signals, which the window answers:
 *   "message" (const char *)            a passing remark
 *   "failure" (const char *)            one that stays until it is dismissed
 *   "view-requested" (GbViewRequest *)  for a new tab
 *   "views-requested" (GPtrArray *)     the GbViews of a profile
 *   "is-busy" ()                        TRUE keeps a growing trace as it is for now
 *   "repaired" ()                       the cache was damaged, and the file should be opened again
 */
#pragma once

#include "ui/model/gb-opening.h"

#include <gtk/gtk.h>

#define GB_TYPE_SESSION (gb_session_get_type ())
G_DECLARE_FINAL_TYPE (GbSession, gb_session, GB, SESSION, GObject)

typedef struct
{
  const GbView *view;
  const char *title;     /* of the tab, or NULL */
  gboolean shows_source; /* of the first row */
} GbViewRequest;

/* Takes the document of @opening.  End the session with g_object_run_dispose(). */
GbSession *gb_session_new (GbOpening *opening);

/* All borrowed. */
GbDocument *gb_session_get_document (GbSession *self);
const char *gb_session_get_path (GbSession *self);
GbTrace *gb_session_get_trace (GbSession *self);
const GbViewOptions *gb_session_get_rules (GbSession *self);
GtkStringList *gb_session_get_notes (GbSession *self);

/* WPA's title on a Windows trace, and plain words elsewhere. */
const char *gb_session_get_title (GbSession *self, const GbTable *table);

/* The range of the tab of graphs that was last in sight, which pages start from. */
GbRange gb_session_get_range (GbSession *self);
void gb_session_set_range (GbSession *self, GbRange range);

void gb_session_say (GbSession *self, const char *format, ...) G_GNUC_PRINTF (2, 3);
void gb_session_fail (GbSession *self, const char *text);
void gb_session_add_note (GbSession *self, const char *text);
void gb_session_open_view (GbSession *self, const GbViewRequest *request);

/* Call with the error of any query, or NULL: a damaged cache is then looked into, once. */
void gb_session_check_error (GbSession *self, const GError *error);

/* The GbJobDone of a job that writes a file and returns its display name. */
void gb_session_report_saved (gpointer name, const GError *error, gpointer self);

gboolean gb_session_is_growing (GbSession *self);

/* While any @holder says so, a growing trace is not replaced by its newer state. */
void gb_session_hold (GbSession *self, gpointer holder, gboolean holds);

/* Has the recorder take a mark, a snapshot or a scan now. */
void gb_session_ask (GbSession *self, GbAsk ask);

/* These work in the background.  A broken file changes nothing. */
void gb_session_load_profile (GbSession *self, const char *path);
void gb_session_load_stack_tags (GbSession *self, const char *path);
void gb_session_load_suppressions (GbSession *self, const char *path);
void gb_session_set_owner (GbSession *self, const char *frame, gboolean is_mine);
void gb_session_clear_rules (GbSession *self);
void gb_session_save_copy (GbSession *self, const char *path);
void gb_session_cancel_saving (GbSession *self);

/* Searches the saved paths.  If it @was_asked for, the outcome is reported. */
void gb_session_load_symbols (GbSession *self, gboolean was_asked);
void gb_session_cancel_symbols (GbSession *self);
gboolean gb_session_is_loading_symbols (GbSession *self);

/* The GbModuleStatuses of the last search that ran to its end, or NULL. */
GPtrArray *gb_session_get_symbol_statuses (GbSession *self);
