/* gb-tab-page.h: what every page is.  A page computes nothing until it is on screen. */
#pragma once

#include "ui/model/gb-session.h"
#include "ui/widgets/gb-widgets.h"

#define GB_TYPE_TAB_PAGE (gb_tab_page_get_type ())
#define GB_TAB_PAGE(object) G_TYPE_CHECK_INSTANCE_CAST (object, GB_TYPE_TAB_PAGE, GbTabPage)

typedef struct
{
  GtkBox parent_instance;

  GbSession *session;
  GbWorker *worker;
  GbTrace *trace;   /* that it shows; NULL until it has been on screen */
  GtkWidget *focus; /* takes the keyboard for the page; may be NULL */
  char *state;      /* saved with the tab; may be NULL */
} GbTabPage;

/* Any of these may be NULL. */
typedef struct
{
  GtkBoxClass parent_class;

  GDestroyNotify start;   /* once, when it is first on screen */
  GDestroyNotify refresh; /* after that, and whenever the trace has been replaced */
  GDestroyNotify clear;   /* once, after its worker has been stopped */
} GbTabPageClass;

GType gb_tab_page_get_type (void);
G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbTabPage, g_object_unref)

/* A kind of page.  Texts are marked with N_(). */
typedef struct
{
  const char *id;
  const char *title;
  const char *icon;
  const char *help;
  gboolean (*is_available) (GbTrace *trace); /* must be cheap; NULL for always */
  GType (*get_type) (void);
} GbPageType;

GtkWidget *gb_tab_page_new (const GbPageType *type, GbSession *session, const char *state);
