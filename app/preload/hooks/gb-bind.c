/* gb-bind.c: changes a function's dynamic symbols, and the words that hold its address. */
#include "preload/hooks/gb-bind.h"

#include "preload/base/gb-startup.h"

#include <sys/mman.h>

typedef struct
{
  uintptr_t function;
  uintptr_t thunk;
} Binding;

static Binding waiting[256];
static size_t n_waiting;

static int
find_protection (const GbLoadedModule *module, uintptr_t address)
{
  int protection = 0;
  bool is_sealed = false;

  for (const ElfW (Phdr) *it = module->segments; it < module->segments + module->n_segments; it++)
    {
      uintptr_t start = module->map->l_addr + it->p_vaddr, end = start + it->p_memsz;

      if (it->p_type == PT_GNU_RELRO)
        is_sealed =
            address >= (start & -gb_startup.page_size) && address < (end & -gb_startup.page_size);
      else if (it->p_type == PT_LOAD && address >= start && address < end)
        protection = PROT_READ | (it->p_flags & PF_W ? PROT_WRITE : 0)
                     | (it->p_flags & PF_X ? PROT_EXEC : 0);
    }
  return is_sealed ? PROT_READ : protection;
}

static bool
write_word (GbCodeWriter *writer, const GbLoadedModule *module, const void *place, uintptr_t word)
{
  return gb_code_writer_write (writer, (uintptr_t) place, &word, sizeof word,
                               find_protection (module, (uintptr_t) place));
}

static const ElfW (Sym) * find_symbols (const GbLoadedModule *module)
{
  for (const ElfW (Dyn) *entry = module->map->l_ld; entry->d_tag != DT_NULL; entry++)
    if (entry->d_tag == DT_SYMTAB)
      return (const void *) (entry->d_un.d_ptr
                             + (entry->d_un.d_ptr < module->start ? module->map->l_addr : 0));
  return NULL;
}

bool
gb_bind (GbCodeWriter *writer, const GbLoadedModule *module, size_t n_symbols, const GbHook *hook)
{
  const ElfW (Sym) *symbols = find_symbols (module);
  uintptr_t bias = module->map->l_addr, thunk = 0;

  for (size_t i = 0; symbols != NULL && i < n_symbols; i++)
    if (symbols[i].st_value + bias == hook->original && symbols[i].st_shndx != SHN_UNDEF)
      {
        if (thunk == 0 && n_waiting < GB_COUNT (waiting) && (thunk = gb_thunk_take (hook)) != 0)
          waiting[n_waiting++] = (Binding){ hook->original, thunk };
        if (thunk == 0 || !write_word (writer, module, &symbols[i].st_value, thunk - bias))
          return false;
      }
  return thunk != 0;
}

static void
redirect_segment (GbCodeWriter *writer, const GbLoadedModule *module, const ElfW (Phdr) * segment)
{
  uintptr_t start = module->map->l_addr + segment->p_vaddr, low = UINTPTR_MAX, high = 0;
  const uintptr_t *end = (const uintptr_t *) (start + segment->p_filesz);

  for (size_t i = 0; i < n_waiting; i++)
    {
      low = GB_LEAST (low, waiting[i].function);
      high = GB_MOST (high, waiting[i].function);
    }
  for (const uintptr_t *at = (const uintptr_t *) ((start + 7) & -8ul); at + 1 <= end; at++)
    for (size_t i = 0; *at - low <= high - low && i < n_waiting; i++)
      if (*at == waiting[i].function)
        write_word (writer, module, at, waiting[i].thunk);
}

void
gb_bind_finish (void)
{
  const GbLoadedModule *module;
  GbCodeWriter writer;

  if (n_waiting == 0)
    return;
  writer = gb_code_writer_open ();
  for (size_t i = 0; (module = gb_modules_get (i)) != NULL; i++)
    for (size_t j = 0; j < module->n_segments && !module->is_own; j++)
      if (module->segments[j].p_type == PT_LOAD && (module->segments[j].p_flags & PF_W))
        redirect_segment (&writer, module, &module->segments[j]);
  gb_code_writer_close (&writer);
  n_waiting = 0;
}
