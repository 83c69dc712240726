/* gb-demangle.c: ELF symbol names as people read them, through libiberty. */
#include "symbols/elf/gb-demangle.h"

#include <string.h>

/* Otherwise libiberty.h declares basename() again, differently from glibc. */
#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#define HIDDEN_PREFIX "__GI_" /* glibc's internal aliases */
#define RUST_HASH_DIGITS 16

gboolean
gb_is_mangled (const char *name)
{
  return name[0] == '_' && (name[1] == 'Z' || name[1] == 'R');
}

/* Only known suffixes go, since Go and Rust have dots inside their names. */
static void
cut_clone_suffix (char *name)
{
  static const char *const suffixes[] = { "cold",     "part", "isra",       "constprop",
                                          "lto_priv", "llvm", "localalias", "__uniq" };

  for (char *dot = name; *dot != '\0' && (dot = strchr (dot + 1, '.')) != NULL;)
    for (guint i = 0; i < G_N_ELEMENTS (suffixes); i++)
      if (g_str_has_prefix (dot + 1, suffixes[i]))
        {
          const char *rest = dot + 1 + strlen (suffixes[i]);

          if (*rest == '\0' || (rest[0] == '.' && g_ascii_isdigit (rest[1])))
            {
              *dot = '\0';
              return;
            }
        }
}

char *
gb_demangle (const char *name)
{
  g_autofree char *plain = NULL;
  char *readable = NULL;
  int options = DMGL_PARAMS | DMGL_ANSI;

  if (g_str_has_prefix (name, HIDDEN_PREFIX))
    name += strlen (HIDDEN_PREFIX);
  plain = g_strndup (name, strcspn (name, "@"));
  cut_clone_suffix (plain);

  if (gb_is_mangled (plain))
    {
      /* Rust first: its older names are valid C++ too. */
      readable = rust_demangle (plain, options);
      if (readable == NULL)
        readable = cplus_demangle_v3 (plain, options);
    }
  return readable ? readable : g_steal_pointer (&plain);
}

/* Undoes a C++ demangler's work on an older Rust name, or returns NULL. */
static char *
mangle_again (const char *name)
{
  const char *hash = g_strrstr (name, "::h");
  g_autofree char *path = NULL;
  g_auto (GStrv) parts = NULL;
  GString *mangled;

  if (hash == NULL || strspn (hash + 3, "0123456789abcdef") != RUST_HASH_DIGITS)
    return NULL;
  hash += 3 + RUST_HASH_DIGITS;
  if (strchr (" .", *hash) == NULL) /* the end, or a clone's suffix */
    return NULL;
  path = g_strndup (name, hash - name);
  parts = g_strsplit (path, "::", -1);
  mangled = g_string_new ("_ZN");
  for (guint i = 0; parts[i] != NULL; i++)
    g_string_append_printf (mangled, "%zu%s", strlen (parts[i]), parts[i]);
  return g_string_free (g_string_append_c (mangled, 'E'), FALSE);
}

char *
gb_demangle_rust (const char *name)
{
  g_autofree char *mangled = gb_is_mangled (name) ? g_strdup (name) : mangle_again (name);

  if (mangled == NULL)
    return NULL;
  cut_clone_suffix (mangled);
  return rust_demangle (mangled, DMGL_PARAMS | DMGL_ANSI);
}
