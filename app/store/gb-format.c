/* gb-format.c: the plain tables of a store, in every version.
 *
 * To store another member of a record, add its line with the version that is not yet released.
 * Released lines never change, nor does their order: they define the files that users have.
 */
#include "store/gb-format-private.h"

/* clang-format off */
#define NUMBER GB_STORED_NUMBER
#define STRING GB_STORED_STRING
#define IN(array) offsetof (GbContents, catalog.array)
#define FIELD(since, type, name, target) \
  { since, #name, offsetof (type, name), sizeof (((type *) 0)->name), target }
#define FIELDS(...) (const GbStoredField[]) { __VA_ARGS__, { 0 } }

static const GbStoredTable tables[] = {
  { 1, "extent", offsetof (GbContents, extent), FIELDS (
      FIELD (1, GbExtent, n_ticks, NUMBER),
      FIELD (1, GbExtent, end_tick, NUMBER),
      FIELD (1, GbExtent, duration, NUMBER),
      FIELD (2, GbExtent, kept_tick, NUMBER),
      FIELD (2, GbExtent, kept_from, NUMBER)) },
  { 1, "chunks", offsetof (GbContents, chunks), FIELDS (
      FIELD (1, GbChunk, kind, NUMBER),
      FIELD (1, GbChunk, layer, NUMBER),
      FIELD (1, GbChunk, tier, NUMBER),
      FIELD (1, GbChunk, n_rows, NUMBER),
      FIELD (1, GbChunk, covers, NUMBER),
      FIELD (1, GbChunk, shift, NUMBER),
      FIELD (1, GbChunk, first_blob, NUMBER),
      FIELD (1, GbChunk, bytes, NUMBER),
      FIELD (1, GbChunk, min_start, NUMBER),
      FIELD (1, GbChunk, max_start, NUMBER),
      FIELD (1, GbChunk, min_end, NUMBER),
      FIELD (1, GbChunk, max_end, NUMBER)) },
  { 1, "properties", IN (properties), FIELDS (
      FIELD (1, GbProperty, name, STRING),
      FIELD (1, GbProperty, value, STRING)) },
  { 1, "warnings", IN (warnings), FIELDS (
      FIELD (1, GbWarning, text, STRING),
      FIELD (1, GbWarning, count, NUMBER)) },
  { 1, "processes", IN (processes), FIELDS (
      FIELD (1, GbProcess, pid, NUMBER),
      FIELD (1, GbProcess, name, STRING),
      FIELD (1, GbProcess, command, STRING),
      FIELD (1, GbProcess, parent, IN (processes)),
      FIELD (2, GbProcess, scan, NUMBER)) },
  { 1, "threads", IN (threads), FIELDS (
      FIELD (1, GbThread, tid, NUMBER),
      FIELD (1, GbThread, process, IN (processes)),
      FIELD (1, GbThread, name, STRING)) },
  { 1, "allocators", IN (allocators), FIELDS (
      FIELD (1, GbAllocator, process, IN (processes)),
      FIELD (1, GbAllocator, number, NUMBER),
      FIELD (1, GbAllocator, name, STRING)) },
  { 1, "modules", IN (modules), FIELDS (
      FIELD (1, GbModule, kind, NUMBER),
      FIELD (1, GbModule, path, STRING),
      FIELD (1, GbModule, debug_name, STRING),
      FIELD (1, GbModule, debug_id, STRING),
      FIELD (2, GbModule, mapped_from, NUMBER),
      FIELD (2, GbModule, mapped_size, NUMBER),
      FIELD (2, GbModule, seen, NUMBER)) },
  { 1, "symbols", IN (symbols), FIELDS (
      FIELD (1, GbSymbol, function, STRING),
      FIELD (1, GbSymbol, file, STRING),
      FIELD (1, GbSymbol, line, NUMBER)) },
  { 1, "locations", IN (locations), FIELDS (
      FIELD (1, GbLocation, module, IN (modules)),
      FIELD (1, GbLocation, offset, NUMBER),
      FIELD (1, GbLocation, exact, NUMBER),
      FIELD (1, GbLocation, first_symbol, IN (symbols)),
      FIELD (1, GbLocation, n_symbols, NUMBER)) },
  { 1, "traits", IN (traits), FIELDS (
      FIELD (1, GbTraits, event, STRING),
      FIELD (1, GbTraits, heap, NUMBER),
      FIELD (1, GbTraits, flags, NUMBER),
      FIELD (1, GbTraits, flag_names, STRING),
      FIELD (1, GbTraits, allocator, IN (allocators)),
      FIELD (1, GbTraits, tag, STRING),
      FIELD (1, GbTraits, paged, STRING),
      FIELD (1, GbTraits, driver, STRING),
      FIELD (1, GbTraits, path, STRING),
      FIELD (1, GbTraits, kind, STRING),
      FIELD (1, GbTraits, detail, STRING),
      FIELD (1, GbTraits, other_stack, IN (stacks)),
      FIELD (1, GbTraits, snapshot, STRING),
      FIELD (1, GbTraits, mm_list, STRING),
      FIELD (1, GbTraits, category, STRING),
      FIELD (1, GbTraits, description, STRING),
      FIELD (2, GbTraits, reach, STRING),
      FIELD (2, GbTraits, sample, NUMBER),
      FIELD (2, GbTraits, root, STRING),
      FIELD (2, GbTraits, profile, IN (profiles)),
      FIELD (2, GbTraits, label, IN (labels)),
      FIELD (2, GbTraits, hold, IN (holds))) },
  { 1, "marks", IN (marks), FIELDS (
      FIELD (1, GbMark, time, NUMBER),
      FIELD (1, GbMark, name, STRING),
      FIELD (1, GbMark, process, IN (processes))) },
  { 2, "gaps", IN (gaps), FIELDS (
      FIELD (2, GbGap, text, STRING),
      FIELD (2, GbGap, count, NUMBER),
      FIELD (2, GbGap, layers, NUMBER),
      FIELD (2, GbGap, process, IN (processes)),
      FIELD (2, GbGap, tag, STRING),
      FIELD (2, GbGap, effect, NUMBER),
      FIELD (2, GbGap, after_end, NUMBER),
      FIELD (2, GbGap, whole_from, NUMBER)) },
  { 2, "holds", IN (holds), FIELDS (
      FIELD (2, GbHold, parent, IN (holds)),
      FIELD (2, GbHold, root, STRING),
      FIELD (2, GbHold, stack, IN (stacks))) },
  { 2, "samplings", IN (samplings), FIELDS (
      FIELD (2, GbSampling, layers, NUMBER),
      FIELD (2, GbSampling, interval, NUMBER),
      FIELD (2, GbSampling, text, STRING)) },
  { 2, "profiles", IN (profiles), FIELDS (
      FIELD (2, GbProfileFile, time, NUMBER),
      FIELD (2, GbProfileFile, name, STRING),
      FIELD (2, GbProfileFile, measures, NUMBER)) },
  { 2, "labels", IN (labels), FIELDS (
      FIELD (2, GbLabel, previous, IN (labels)),
      FIELD (2, GbLabel, name, STRING),
      FIELD (2, GbLabel, value, STRING)) },
  { 0 },
};
/* clang-format on */

const GbFormat gb_format_newest = { tables, GB_STORE_VERSION };

gboolean
gb_format_has_field (const GbFormat *self, const char *table_name, const char *field_name)
{
  for (const GbStoredTable *table = self->tables; table->name; table++)
    for (const GbStoredField *field = table->fields; field->name; field++)
      if (g_str_equal (table->name, table_name) && g_str_equal (field->name, field_name))
        return MAX (table->since, field->since) <= self->version;
  g_return_val_if_reached (FALSE);
}
