/* gb-smaps.c: reads smaps, and tells images, sections and mapped files apart. */
#include "record/snapshot/gb-smaps.h"

#include "record/snapshot/gb-anonymous.h"
#include "record/snapshot/gb-proc.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define mapping_at(mappings, i) (&g_array_index (mappings, GbMapping, i))
#define device_number(major, minor) ((major) << 20 | (minor))

gboolean
gb_mapping_parse (GbMapping *self, const char *line)
{
  unsigned long long begin, end, offset, inode;
  guint major, minor;
  int length = 0;

  *self = (GbMapping){ 0 };
  if (sscanf (line, "%llx-%llx %4s %llx %x:%x %llu %n", &begin, &end, self->permissions, &offset,
              &major, &minor, &inode, &length)
          != 7
      || begin >= end)
    return FALSE;
  self->begin = begin;
  self->end = end;
  self->offset = offset;
  self->inode = inode;
  self->device = device_number (major, minor);
  self->name = line + length;
  return TRUE;
}

static void
read_field (GbMapping *mapping, char *line)
{
  char *value = strchr (line, ':');
  guint64 bytes;

  if (value == NULL)
    return;
  *value++ = '\0';
  bytes = MIN (g_ascii_strtoull (value, NULL, 10) * 1024, mapping->end - mapping->begin);

  if (g_str_equal (line, "Rss"))
    mapping->resident += bytes;
  else if (g_str_equal (line, "Pss"))
    mapping->pss += bytes;
  else if (g_str_equal (line, "Anonymous"))
    mapping->anonymous = bytes;
  else if (g_str_equal (line, "Swap"))
    mapping->swapped = bytes;
  else if (g_str_equal (line, "Shared_Clean") || g_str_equal (line, "Shared_Dirty"))
    mapping->shared += bytes;
  else if (g_str_has_suffix (line, "_Hugetlb"))
    {
      /* The kernel leaves these pages out of every other figure. */
      mapping->hugetlb += bytes;
      mapping->resident += bytes;
      mapping->pss += bytes;
      mapping->shared += line[0] == 'S' ? bytes : 0;
      mapping->anonymous += mapping->permissions[3] == 'p' ? bytes : 0;
    }
  else if (g_str_equal (line, "VmFlags"))
    {
      mapping->no_reserve = strstr (value, " nr") != NULL;
      mapping->no_huge = strstr (value, " nh") != NULL;
    }
}

static void
keep_name (GbMapping *mapping, GbStrings *names)
{
  guint32 name = gb_strings_intern (names, mapping->name, -1);
  gboolean is_zero = g_str_equal (mapping->name, "/dev/zero");

  mapping->name = name != 0 ? gb_strings_get (names, name) : "";
  if ((mapping->device != 0 && !is_zero) || g_str_equal (mapping->name, "[vdso]"))
    {
      /* Btrfs repeats inode numbers across subvolumes, so the name is part of the identity. */
      g_autofree char *identity =
          g_strdup_printf ("%x %" G_GUINT64_FORMAT " %u", mapping->device, mapping->inode, name);

      mapping->file = gb_strings_intern (names, identity, -1);
    }
}

static GHashTable *
list_tmpfs_devices (const char *folder)
{
  GHashTable *devices = g_hash_table_new (NULL, NULL);
  g_autofree char *text = gb_proc_read ("%s/mountinfo", folder);
  char *rest = text, *line;
  guint major, minor;

  while ((line = strsep (&rest, "\n")) != NULL)
    if (strstr (line, " - tmpfs ") != NULL && sscanf (line, "%*u %*u %u:%u", &major, &minor) == 2)
      g_hash_table_add (devices, GUINT_TO_POINTER (device_number (major, minor)));
  return devices;
}

static gboolean
is_section_name (const char *name)
{
  return g_str_has_prefix (name, "/memfd:") || g_str_has_prefix (name, "/SYSV")
         || g_str_has_prefix (name, "/dev/zero ") || g_str_has_prefix (name, "/dev/shm/")
         || g_str_has_prefix (name, "[anon_shmem:");
}

static void
classify (GArray *mappings, const char *folder)
{
  g_autoptr (GHashTable) images = g_hash_table_new (NULL, NULL);
  g_autoptr (GHashTable) tmpfs = list_tmpfs_devices (folder);

  for (guint i = 0; i < mappings->len; i++)
    /* NOLINTNEXTLINE(clang-analyzer-core.NonNullParamChecker): it is an array, not a pointer */
    if (strchr (mapping_at (mappings, i)->permissions, 'x') != NULL)
      g_hash_table_add (images, GUINT_TO_POINTER (mapping_at (mappings, i)->file));

  for (guint i = 0; i < mappings->len; i++)
    {
      GbMapping *mapping = mapping_at (mappings, i);
      gboolean is_section = is_section_name (mapping->name);

      mapping->is_shmem =
          is_section || g_hash_table_contains (tmpfs, GUINT_TO_POINTER (mapping->device));
      mapping->private_category = GB_PAGE_MAP_FILE;
      mapping->shared_category = mapping->is_shmem ? GB_PAGE_SECTION : GB_PAGE_MAP_FILE;
      if (mapping->hugetlb > 0)
        mapping->private_category = mapping->shared_category = GB_PAGE_LARGE;
      else if (mapping->file == 0)
        mapping->private_category = GB_PAGE_ANONYMOUS;
      else if (!is_section && g_hash_table_contains (images, GUINT_TO_POINTER (mapping->file)))
        {
          mapping->private_category = GB_PAGE_COPY_ON_WRITE_IMAGE;
          mapping->shared_category = GB_PAGE_IMAGE;
        }
    }
}

GArray *
gb_smaps_read (const char *folder, GbStrings *names, gboolean *damaged)
{
  g_autofree char *path = g_build_filename (folder, "smaps", NULL);
  FILE *file = fopen (path, "re");
  GbMapping *current = NULL;
  GArray *mappings;
  char *line = NULL;
  size_t capacity = 0;
  guint64 reached = 0;
  gssize length;

  if (file == NULL)
    return NULL;
  mappings = g_array_new (FALSE, FALSE, sizeof (GbMapping));
  while ((length = getline (&line, &capacity, file)) > 0)
    {
      GbMapping mapping;

      line[length - (line[length - 1] == '\n')] = '\0';
      if (g_ascii_isupper (line[0]))
        {
          if (current != NULL)
            read_field (current, line);
        }
      else if (gb_mapping_parse (&mapping, line) && mapping.end > reached)
        {
          /* The file is read in pieces, and a mapping that grew in between comes again. */
          if (mapping.begin < reached)
            mapping.offset += reached - mapping.begin;
          mapping.begin = MAX (mapping.begin, reached);
          reached = mapping.end;
          keep_name (&mapping, names);
          g_array_append_val (mappings, mapping);
          current = mapping_at (mappings, mappings->len - 1);
        }
      else
        {
          current = NULL;
          *damaged = TRUE;
        }
    }
  *damaged |= ferror (file) != 0;
  free (line);
  fclose (file);

  classify (mappings, folder);
  gb_anonymous_classify (mappings, folder);
  return mappings;
}
