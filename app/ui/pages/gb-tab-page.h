/* gb-tab-page.h: what every page has, and the parts that pages are built from.
 *
 * A page is a struct that starts with a GbTabPage and lives as long as its widget.  It computes
 * nothing until it is on screen.
 */
#pragma once

#include "document/gb-worker.h"
#include "ui/pages/gb-sheet.h"
#include "ui/widgets/gb-widgets.h"
#include "ui/window/gb-window.h"

typedef struct
{
  GbWindow *window;
  GtkWidget *widget; /* a vertical box */
  GtkWidget *focus;  /* takes the keyboard when the page is first shown; may be NULL */
  GbWorker *worker;
  GbTrace *trace;
  gboolean is_stale;
  GDestroyNotify refresh;
  GDestroyNotify clear;
} GbTabPage;

extern const GbPageType gb_summary_page, gb_events_page, gb_footprint_page, gb_sql_page,
    gb_symbols_page;

/* Returns a zeroed page of @size bytes.  @refresh runs once it is on screen and whenever the trace
 * has been replaced, and @clear as it ends, after the worker.  Either may be NULL. */
gpointer gb_tab_page_new (GbWindow *window, gsize size, GDestroyNotify refresh,
                          GDestroyNotify clear);
gpointer gb_tab_page_from_widget (GtkWidget *widget);

/* Appends a row for controls, and returns it. */
GtkWidget *gb_tab_page_add_toolbar (GbTabPage *self);

/* @label has a mnemonic.  @clicked gets the page. */
GtkWidget *gb_tab_page_add_button (GbTabPage *self, GtkWidget *toolbar, const char *label,
                                   GCallback clicked);

/* A labelled drop-down over a GtkStringList, to fill with gb_tab_page_add_choice(). */
GtkDropDown *gb_tab_page_add_drop_down (GbTabPage *self, GtkWidget *toolbar, const char *label,
                                        GCallback changed);
void gb_tab_page_add_choice (GtkDropDown *drop_down, const char *text);

/* Runs @pressed on the page while the focus is within @widget. */
void gb_tab_page_bind_key (GbTabPage *self, GtkWidget *widget, const char *trigger,
                           GDestroyNotify pressed);

/* The GbJobDone of a job that writes a file and returns its display name; @page is the page. */
void gb_tab_page_report_saved (gpointer name, const GError *error, gpointer page);

/* @content in a frame, under @title unless that is NULL. */
GtkWidget *gb_card_new (const char *title, GtkWidget *content);

/* Two widgets and a handle between them.  The second keeps its size. */
GtkWidget *gb_split_new (GtkOrientation orientation, GtkWidget *start, GtkWidget *end);

/* Read-only text that can be selected.  Returns the scrolled window around it. */
GtkWidget *gb_prose_new (const char *name, GtkTextBuffer **buffer);

/* Appends a paragraph of plain text.  @style is NULL, "title", "heading" or "dim". */
void gb_prose_add (GtkTextBuffer *buffer, const char *style, const char *text);
