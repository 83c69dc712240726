/* gb-pages.h: the kinds of page. */
#pragma once

#include "ui/pages/gb-tab-page.h"

/* In the sidebar's order, and NULL-terminated. */
const GbPageType *const *gb_pages_list (void);

/* NULL if there is no such page, or @trace has nothing for it. */
const GbPageType *gb_pages_find (const char *id, GbTrace *trace);
