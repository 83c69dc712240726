/* gb-parallel.h: one job on several threads. */
#pragma once

#include <glib.h>

#define GB_MAX_WORKERS 4

/* How many threads suit @n_tasks. */
guint gb_count_workers (guint n_tasks);

/* Runs @func once for each worker, all at once, and reports the first failure. */
typedef gboolean (*GbWorkFunc) (guint worker, gpointer user_data, GError **error);
gboolean gb_run_workers (guint n_workers, GbWorkFunc func, gpointer user_data, GError **error);
