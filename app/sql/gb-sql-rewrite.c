/* gb-sql-rewrite.c: lets the engine do a query's grouping, where SQLite would sort every row.
 *
 * Rows that agree in every key column that a query mentions are alike to all of its expressions.
 * If the query collapses rows anyway, and sees their other columns only through count(*), sum(),
 * min() and max(), it cannot tell those rows from one row that carries their summaries.
 *
 * Only the query's shape is checked here.  SQLite still resolves its names, and a use of any other
 * column makes the table of groups refuse to be planned.
 */
#include "sql/gb-sql-rewrite.h"

#include "analysis/trace/gb-estimates.h"
#include "sql/gb-sql-layout.h"
#include "sql/gb-sql-schema.h"

/* What may precede "(": syntax, and functions whose result depends only on their arguments. */
#define HARMLESS_CALLS                                                                             \
  "select distinct all where by having limit offset and or not in is between like glob case when " \
  "then else escape cast abs coalesce format ifnull iif instr length lower ltrim max min nullif "  \
  "number printf replace round rtrim substr substring trim typeof upper"
#define BARRED_WORDS "select from values over filter window collate rowid oid"
#define CLAUSES "where group having order limit ;"

char *
gb_sql_quote_commit (const char *sql, gsize *offset)
{
  g_autoptr (GArray) tokens = gb_sql_tokenize (sql);
  GString *out = g_string_new (NULL);
  const char *copied = sql;
  gsize added = 0;

  for (const GbToken *token = (GbToken *) tokens->data + 1; token->kind != GB_TOKEN_END; token++)
    if (gb_token_is (token, "commit"))
      {
        g_string_append_len (out, copied, token->text - copied);
        added += offset != NULL && out->len < *offset ? 2 : 0;
        g_string_append_printf (out, "\"%.*s\"", (int) token->length, token->text);
        copied = token->text + token->length;
      }
  if (offset != NULL)
    *offset -= MIN (added, *offset);
  return g_string_free (g_string_append (out, copied), FALSE);
}

typedef struct
{
  GString *out;
  const char *copied;
  GArray *columns;
  gboolean collapses; /* the query has one row for many */
} Rewrite;

static gboolean
is_name (const GbToken *token)
{
  return token->kind == GB_TOKEN_WORD || token->kind == GB_TOKEN_QUOTED;
}

static gboolean
ends_from (const GbToken *token)
{
  return token->kind == GB_TOKEN_END || gb_token_is_any (token, CLAUSES);
}

/* Leaves out @first to @last, for the caller to append what replaces them. */
static GString *
replace (Rewrite *self, const GbToken *first, const GbToken *last)
{
  g_string_append_len (self->out, self->copied, first->text - self->copied);
  self->copied = last->text + last->length;
  return g_string_append_c (self->out, ' ');
}

/* The hidden column for @function of the column @name, or with no @name, for count(*). */
static const char *
find_summary (Rewrite *self, const GbToken *function, const GbToken *name)
{
  for (guint i = 0; i < self->columns->len; i++)
    {
      const GbSqlColumn *column = &g_array_index (self->columns, GbSqlColumn, i);

      if (column->role == GB_SQL_SUMMARY
          && g_ascii_strncasecmp (column->name + 1, function->text, function->length) == 0
          && (name == NULL || gb_token_names (name, column->field.column->id)))
        return column->name;
    }
  return NULL;
}

/* @call is a name before "(".  Returns the last token dealt with, or NULL to give up. */
static const GbToken *
rewrite_call (Rewrite *self, const GbToken *call)
{
  const GbToken *argument = is_name (call + 2) && gb_token_is (call + 3, ".") ? call + 4 : call + 2;
  gboolean is_single = gb_token_is (argument + 1, ")");
  const char *summary;

  if (gb_token_is (call, "count") && gb_token_is (call + 2, "distinct"))
    {
      self->collapses = TRUE;
      return call;
    }
  if (gb_token_is (call, "count") && is_single && gb_token_is_any (argument, "* 1")
      && (summary = find_summary (self, call, NULL)) != NULL)
    {
      g_string_append_printf (replace (self, call, argument + 1), "coalesce (sum (%s), 0)",
                              summary);
      self->collapses = TRUE;
      return argument + 1;
    }
  if (gb_token_is_any (call, "sum min max") && is_single && is_name (argument))
    {
      self->collapses = TRUE;
      if ((summary = find_summary (self, call, argument)) != NULL)
        {
          g_string_append (replace (self, argument, argument), summary);
          return argument + 1;
        }
    }
  return gb_token_is_any (call, HARMLESS_CALLS) ? call : NULL;
}

/* @from is the keyword.  Returns the last token of the view's name and alias, or NULL. */
static const GbToken *
rewrite_from (Rewrite *self, const GbToken *from, const GbTable *table)
{
  g_autofree char *groups = gb_sql_dup_name ("_groups_", table);
  const GbToken *view = from + 1;
  const GbToken *last = ends_from (view + 1)           ? view
                        : gb_token_is (view + 1, "as") ? view + 2
                                                       : view + 1;

  if (!is_name (last) || !ends_from (last + 1))
    return NULL;
  g_string_append_printf (replace (self, view, last), "%s AS %.*s", groups, (int) last->length,
                          last->text);
  return last;
}

static gboolean
rewrite (Rewrite *self, const GbToken *select, const GbToken *from, const GbTable *table)
{
  self->collapses = gb_token_is (select + 1, "distinct");
  for (const GbToken *token = select + 1; token->kind != GB_TOKEN_END; token++)
    {
      if (token == from)
        token = rewrite_from (self, from, table);
      /* Names that start with "_" could capture the hidden columns. */
      else if (gb_token_is_any (token, BARRED_WORDS) || token->text[0] == '_'
               || (token->length > 1 && token->kind != GB_TOKEN_WORD && token->text[1] == '_'))
        return FALSE;
      else if (gb_token_is (token, "group"))
        self->collapses = TRUE;
      else if (is_name (token) && gb_token_is (token + 1, "("))
        token = rewrite_call (self, token);
      if (token == NULL)
        return FALSE;
    }
  return self->collapses;
}

char *
gb_sql_rewrite_for_groups (GbTrace *trace, const char *sql)
{
  g_autoptr (GArray) tokens = gb_sql_tokenize (sql);
  g_autoptr (GString) out = g_string_new (NULL);
  const GbToken *select = (GbToken *) tokens->data, *from = select;
  g_autoptr (GArray) columns = NULL;
  const GbTable *table;
  Rewrite self;

  while (from->kind != GB_TOKEN_END && !gb_token_is (from, "from"))
    from++;
  if (!gb_token_is (select, "select") || gb_token_is (from - 1, "distinct")
      || (table = gb_sql_find_view (from + 1)) == NULL)
    return NULL;
  columns = gb_sql_list_columns (trace, table, GB_SQL_GROUPS);
  self = (Rewrite){ out, sql, columns };
  return rewrite (&self, select, from, table) ? g_strconcat (out->str, self.copied, NULL) : NULL;
}

char *
gb_sql_scale_sums (const char *sql, GbTrace *trace, gboolean *is_flat)
{
  g_autoptr (GArray) tokens = gb_sql_tokenize (sql);
  g_autoptr (GString) out = g_string_new (NULL);
  Rewrite self = { out, sql };
  gboolean reads_samples = FALSE;
  guint n_selects = 0;

  for (const GbToken *token = (GbToken *) tokens->data; token->kind != GB_TOKEN_END; token++)
    {
      const GbTable *table = gb_sql_find_view (token);

      n_selects += gb_token_is (token, "select");
      reads_samples |= table != NULL && gb_trace_find_sampling (trace, table) != NULL;
      if (gb_token_is_any (token, "sum total") && gb_token_is (token + 1, "("))
        {
          const GbToken *name = gb_token_is (token + 3, ".") ? token + 4 : token + 2;

          if (gb_token_names (name, "size") && gb_token_is (name + 1, ")"))
            g_string_append (replace (&self, name, name), "scaled_size");
        }
    }
  *is_flat = n_selects == 1;
  return reads_samples && out->len > 0 ? g_strconcat (out->str, self.copied, NULL) : NULL;
}

static gboolean
is_quoted_address (const GbToken *token)
{
  return token->length > 4 && strncmp (token->text, "'0x", 3) == 0
         && strspn (token->text + 3, "0123456789abcdefABCDEF") == token->length - 4
         && token->text[token->length - 1] == '\'';
}

static gboolean
names_address (const GbToken *token)
{
  return gb_token_names (token, "address") || gb_token_names (token, "heap");
}

void
gb_sql_unquote_addresses (char *sql)
{
  g_autoptr (GArray) tokens = gb_sql_tokenize (sql);
  gboolean follows_address = FALSE;

  for (const GbToken *token = (GbToken *) tokens->data; token->kind != GB_TOKEN_END; token++)
    if (is_quoted_address (token))
      {
        const GbToken *next = token + 1;

        while (gb_token_is_any (next, "= < > !"))
          next++;
        if (follows_address || (next > token + 1 && names_address (next)))
          sql[token->text - sql] = sql[token->text - sql + token->length - 1] = ' ';
      }
    else if (names_address (token))
      follows_address = gb_token_is_any (token + 1, "= < > ! is not in between");
    else
      follows_address &= gb_token_is_any (token, "= < > ! ( , is not in between and");
}
