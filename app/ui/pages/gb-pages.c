/* gb-pages.c: the kinds of page.  A new one is a line here. */
#include "ui/pages/gb-pages.h"

extern const GbPageType gb_summary_page, gb_allocators_page, gb_events_page, gb_footprint_page,
    gb_symbols_page, gb_sql_page;

static const GbPageType *const pages[] = { &gb_summary_page,
                                           &gb_allocators_page,
                                           &gb_events_page,
                                           &gb_footprint_page,
                                           &gb_symbols_page,
                                           &gb_sql_page,
                                           NULL };

const GbPageType *const *
gb_pages_list (void)
{
  return pages;
}

const GbPageType *
gb_pages_find (const char *id, GbTrace *trace)
{
  for (guint i = 0; pages[i] != NULL; i++)
    if (g_str_equal (pages[i]->id, id)
        && (pages[i]->is_available == NULL || pages[i]->is_available (trace)))
      return pages[i];
  return NULL;
}
