/* gb-fact-table-internal.h: how facts lie in memory.  gb-facts-internal.h says what they are. */
#pragma once

#include "base/containers/gb-intern.h"

/* Each fact is `stride` words: key and variant; its dimensions; count; size; and unless it is
 * plain, its number of rows and its GbSpreads. */
typedef struct
{
  guint64 *words;
  guint n_facts;
  guint stride;
  guint n_dimensions;

  guint32 *first;     /* plain facts are in order of key: where each key's begin */
  const guint32 *kin; /* for facts from a tape, gb_store_get_kin() */
  GArray *records;
  GbIntern *index;
} GbFacts;

#define gb_fact_at(self, fact) ((self)->words + (gsize) (fact) * (self)->stride)
#define gb_fact_key(self, fact) ((guint32) gb_fact_at (self, fact)[0])
#define gb_fact_variant(self, fact) ((guint) (gb_fact_at (self, fact)[0] >> 32))
#define gb_fact_dimension(self, fact, i) ((gint64) gb_fact_at (self, fact)[1 + (i)])
#define gb_fact_count(self, fact) (gb_fact_at (self, fact)[1 + (self)->n_dimensions])
#define gb_fact_size(self, fact) (gb_fact_at (self, fact)[2 + (self)->n_dimensions])
#define gb_fact_n_rows(self, fact)                                                                 \
  (gb_fact_at (self, fact)[((self)->first ? 1 : 3) + (self)->n_dimensions])
