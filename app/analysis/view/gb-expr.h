/* gb-expr.h: row filters in WPA's query syntax.
 *
 *   [process]:="game.exe (1784)" AND NOT ([size]:<4KB OR [stack]:~=Cache)
 *
 * Operators are := :<> :< :<= :> :>= :~= (contains) :~< (starts with) and :~> (ends with).  A
 * space between terms means AND, and a bare word is looked for in stacks and process names.  On a
 * stack they test each frame, while :^ tests a path of outermost frames joined by ";" and :$ the
 * whole path.  [callers:NAME], [callees:NAME], [module-callers:NAME], [module-callees:NAME] and
 * [modules] are the stack as a flip shows it.  Only :=null and :<> match an absent value.
 */
#pragma once

#include "analysis/trace/gb-trace.h"

/* On a mistake, sets @position (which may be NULL) to its offset in characters. */
gboolean gb_expr_check (const GbTable *table, const char *query, guint *position, GError **error);

/* @text as a quoted value. */
char *gb_expr_quote (const char *text);

/* Holds for rows that meet any of @queries, or with @exclude, none. */
char *gb_expr_any (const char *const *queries, gboolean exclude);

/* Blocks allocated in [@from, @to) and not ended before @alive_at, which may be GB_TIME_END. */
char *gb_expr_survivors (GbTrace *trace, gint64 from, gint64 to, gint64 alive_at);

/* Blocks that are live once all that happened at @time has happened, or at a mark's time,
 * on reaching the mark. */
char *gb_expr_live_at (GbTrace *trace, gint64 time);
