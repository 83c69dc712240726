/* gb-sort.h: stable sorting of integer keys in linear time. */
#pragma once

#include <glib.h>

typedef struct
{
  guint64 key;
  guint64 value;
} GbPair;

/* Ascending by key; equal keys keep their order. */
void gb_sort_pairs (GbPair *pairs, gsize n);
