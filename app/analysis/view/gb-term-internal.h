/* gb-term-internal.h: a parsed filter.  gb-expr.h has the syntax. */
#pragma once

#include "analysis/columns/gb-column-internal.h"
#include "analysis/trace/gb-frames.h"

typedef enum
{
  GB_TERM_AND,
  GB_TERM_OR,
  GB_TERM_NOT,
  GB_TERM_EQUAL, /* :<> is parsed as NOT of this */
  GB_TERM_LESS,
  GB_TERM_AT_MOST,
  GB_TERM_MORE,
  GB_TERM_AT_LEAST,
  GB_TERM_CONTAINS,
  GB_TERM_STARTS,
  GB_TERM_ENDS,
  GB_TERM_PATH_STARTS,
  GB_TERM_PATH,
} GbTermOp;

typedef struct
{
  GbTermOp op;
  GPtrArray *operands; /* GbTerms, for AND, OR and NOT */

  const GbColumnInfo *column;
  char *text;       /* NULL for null */
  guint64 number;   /* for a numeric column other than a time, whose unit depends on the trace */
  gboolean is_tick; /* the number is a place in the order of events, written #N */
  GbFlip flip;
  char *flip_name;
  gboolean by_module;
} GbTerm;

/* An empty query is an AND of nothing. */
GbTerm *gb_term_parse (const GbTable *table, const char *query, guint *position, GError **error);
void gb_term_free (GbTerm *self);

/* @text between @opener and @closer, with the escapes that the parser undoes. */
char *gb_term_enclose (char opener, const char *text, char closer);

/* "[stack]", or the like for a flip. */
char *gb_term_name_stack (const char *column, GbFlip flip, const char *name, gboolean by_module);

G_DEFINE_AUTOPTR_CLEANUP_FUNC (GbTerm, gb_term_free)
