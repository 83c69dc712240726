/* gb-code-file.c: reads .eh_frame with libdw, and keeps each answer. */
#include "record/kernel/gb-code-file.h"

#include "base/containers/gb-containers.h"
#include "base/containers/gb-intern.h"

#include <dwarf.h>
#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <unistd.h>

/* DWARF's numbers for x86-64. */
#define REGISTER_FP 6
#define REGISTER_SP 7
#define REGISTER_RETURN 16

typedef struct
{
  guint64 address;
  GbStep step;
} KnownStep;

struct GbCodeFile
{
  char *path;
  char *build_id;
  Elf *elf;
  Dwarf_CFI *cfi;
  GArray *segments; /* the GElf_Phdrs of code */
  GArray *steps;    /* KnownSteps */
  GbIntern *index;
};

/* As the heap's frames identify the same file. */
static void
identify (GbCodeFile *self, int fd, GbBinaries *binaries)
{
  guint8 identity[GB_IDENTITY_SIZE];
  const void *id = identity;
  gssize id_length = binaries != NULL
                         ? (gssize) gb_binaries_keep (binaries, fd, self->path, -1, identity)
                         : dwelf_elf_gnu_build_id (self->elf, &id);

  if (id_length > 0)
    {
      GString *hex = g_string_new (NULL);

      for (gssize i = 0; i < id_length; i++)
        g_string_append_printf (hex, "%02x", ((const guint8 *) id)[i]);
      self->build_id = g_string_free (hex, FALSE);
    }
}

static void
read_elf (GbCodeFile *self)
{
  GElf_Ehdr header;
  GElf_Phdr segment;

  for (int i = 0; gelf_getphdr (self->elf, i, &segment) != NULL; i++)
    if (segment.p_type == PT_LOAD && segment.p_flags & PF_X)
      g_array_append_val (self->segments, segment);
  if (gelf_getehdr (self->elf, &header) != NULL && header.e_machine == EM_X86_64)
    self->cfi = dwarf_getcfi_elf (self->elf);
}

GbCodeFile *
gb_code_file_new (const char *path, GbBinaries *binaries)
{
  GbCodeFile *self = g_new0 (GbCodeFile, 1);
  int fd = -1;

  self->path = g_strdup (path);
  self->segments = g_array_new (FALSE, FALSE, sizeof (GElf_Phdr));
  self->steps = gb_array_new_numbered (sizeof (KnownStep));
  self->index = gb_intern_new (self->steps, sizeof (guint64));

  elf_version (EV_CURRENT);
  if (path[0] == '/' && g_file_test (path, G_FILE_TEST_IS_REGULAR))
    fd = open (path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  /* Read, not mapped: a file that is cut meanwhile would raise SIGBUS. */
  if (fd >= 0 && (self->elf = elf_begin (fd, ELF_C_READ, NULL)) != NULL)
    {
      identify (self, fd, binaries);
      read_elf (self);
      elf_cntl (self->elf, ELF_C_FDDONE);
    }
  if (fd >= 0)
    close (fd);
  return self;
}

void
gb_code_file_free (GbCodeFile *self)
{
  g_clear_pointer (&self->cfi, dwarf_cfi_end);
  g_clear_pointer (&self->elf, elf_end);
  gb_intern_free (self->index);
  g_array_unref (self->steps);
  g_array_unref (self->segments);
  g_free (self->build_id);
  g_free (self->path);
  g_free (self);
}

const char *
gb_code_file_get_path (GbCodeFile *self)
{
  return self->path;
}

const char *
gb_code_file_get_build_id (GbCodeFile *self)
{
  return self->build_id;
}

guint64
gb_code_file_get_bias (GbCodeFile *self, guint64 address, guint64 offset)
{
  for (guint i = 0; i < self->segments->len; i++)
    {
      const GElf_Phdr *segment = &g_array_index (self->segments, GElf_Phdr, i);

      if (offset < segment->p_offset + segment->p_filesz)
        return address - offset - (segment->p_vaddr - segment->p_offset);
    }
  return address - offset;
}

/* Sets @slot to where the register is saved, or to 0 if it is not.  FALSE for any other rule. */
static gboolean
find_slot (Dwarf_Frame *frame, int number, gint32 *slot)
{
  Dwarf_Op memory[3], *ops;
  size_t n;

  *slot = 0;
  if (dwarf_frame_register (frame, number, memory, &ops, &n) != 0)
    return FALSE;
  if (n == 2 && ops[0].atom == DW_OP_call_frame_cfa && ops[1].atom == DW_OP_plus_uconst)
    *slot = (gint32) ops[1].number;
  return n == 0 || *slot != 0;
}

static GbStep
find_step (Dwarf_CFI *cfi, guint64 address)
{
  g_autofree Dwarf_Frame *frame = NULL;
  GbStep step = { GB_STEP_UNKNOWN };
  Dwarf_Op *ops;
  size_t n;

  if (cfi == NULL || dwarf_cfi_addrframe (cfi, address, &frame) != 0
      || dwarf_frame_cfa (frame, &ops, &n) != 0 || n != 1 || ops[0].atom != DW_OP_bregx
      || !find_slot (frame, REGISTER_RETURN, &step.return_slot)
      || !find_slot (frame, REGISTER_FP, &step.fp_slot))
    return step;

  step.frame_size = (gint32) ops[0].number2;
  if (step.return_slot == 0)
    step.kind = GB_STEP_OUTERMOST;
  else if (ops[0].number == REGISTER_SP)
    step.kind = GB_STEP_FROM_SP;
  else if (ops[0].number == REGISTER_FP)
    step.kind = GB_STEP_FROM_FP;
  return step;
}

GbStep
gb_code_file_get_step (GbCodeFile *self, guint64 address)
{
  guint n_known = self->steps->len;
  guint32 at = gb_intern_add (self->index, &(KnownStep){ address });
  KnownStep *known = &g_array_index (self->steps, KnownStep, at);

  if (at == n_known)
    known->step = find_step (self->cfi, address);
  return known->step;
}
