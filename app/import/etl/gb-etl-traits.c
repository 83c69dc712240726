/* gb-etl-traits.c: events take xperf's names where those are known, and otherwise Group/Opcode. */
#include "import/etl/gb-etl-traits.h"

#include "base/containers/gb-containers.h"
#include "base/containers/gb-intern.h"
#include "import/etl/state/gb-etl-payload.h"

#define PROVIDER_LIMIT 65536
#define N_RECENT 61

static const struct
{
  guint32 hook;
  const char *name;
} event_names[] = {
  { GB_ETL_LOG_HEADER, "Header/LogFile" },
  { 0x0005, "Header/Extension" },
  { 0x0008, "Header/RundownComplete" },
  { 0x0020, "Header/EndExtension" },
  { 0x0050, "Header/PartitionInfo" },
  { 0x010A, "DiskRead" },
  { 0x010B, "DiskWrite" },
  { 0x010C, "DiskReadInit" },
  { 0x010D, "DiskWriteInit" },
  { 0x010E, "DiskFlush" },
  { 0x010F, "DiskFlushInit" },
  { 0x0122, "DriverCall" },
  { 0x0123, "DriverReturn" },
  { 0x0125, "DriverCompletionRoutine" },
  { 0x0134, "DriverComplete" },
  { 0x0135, "DriverCompleteReturn" },
  { GB_ETL_HARD_FAULT, "HardFault" },
  { 0x0221, "PageRemovedByColor" },
  { 0x0222, "PageRemoved" },
  { 0x0224, "InsertInFree" },
  { 0x0225, "InsertInModified" },
  { 0x022E, "ZeroShareCnt" },
  { GB_ETL_VIRTUAL_ALLOC, "VirtualAlloc" },
  { GB_ETL_VIRTUAL_FREE, "VirtualFree" },
  { GB_ETL_HEAP_RANGE_RUNDOWN, "HeapRangeRundown" },
  { GB_ETL_HEAP_RANGE_CREATE, "HeapCreateRange" },
  { GB_ETL_HEAP_RANGE_RESERVE, "HeapRangeReserve" },
  { GB_ETL_HEAP_RANGE_RELEASE, "HeapRangeRelease" },
  { GB_ETL_HEAP_RANGE_DESTROY, "HeapRangeDestroy" },
  { GB_ETL_MEM_INFO, "MemInfo" },
  { GB_ETL_CONTIGUOUS, "ContiguousMemoryGeneration" },
  { 0x0276, "Memory/PageAccess" },
  { 0x0277, "Memory/PageRelease" },
  { 0x0278, "Memory/PageRangeAccess" },
  { 0x0279, "Memory/PageRangeRelease" },
  { GB_ETL_MEM_INFO_WS, "Memory/MemInfoWS" },
  { GB_ETL_VIRTUAL_DC_START, "VirtualAllocDCStart" },
  { GB_ETL_VIRTUAL_DC_END, "VirtualAllocDCEnd" },
  { 0x0282, "Memory/PageAccessEx" },
  { GB_ETL_PROCESS_START, "P-Start" },
  { GB_ETL_PROCESS_END, "P-End" },
  { GB_ETL_PROCESS_DC_START, "P-DCStart" },
  { GB_ETL_PROCESS_DC_END, "P-DCEnd" },
  { GB_ETL_PROCESS_TERMINATE, "Process/Terminate" },
  { GB_ETL_PROCESS_COUNTERS, "ProcessPerfCtr" },
  { GB_ETL_PROCESS_COUNTERS_RUNDOWN, "ProcessPerfCtrRundown" },
  { GB_ETL_PROCESS_DEFUNCT, "P-Zombie" },
  { GB_ETL_FILE_NAME, "FileIo/Name" },
  { GB_ETL_FILE_CREATE, "FileNameCreate" },
  { GB_ETL_FILE_DELETE, "FileNameDelete" },
  { GB_ETL_FILE_RUNDOWN, "FileNameRundown" },
  { GB_ETL_MAP_FILE, "MapFile" },
  { GB_ETL_UNMAP_FILE, "UnmapFile" },
  { GB_ETL_MAP_FILE_DC_START, "MapFileDCStart" },
  { GB_ETL_MAP_FILE_DC_END, "MapFileDCEnd" },
  { 0x0440, "FileIoCreate" },
  { 0x0441, "FileIoCleanup" },
  { 0x0442, "FileIoClose" },
  { 0x0443, "FileIoRead" },
  { 0x0444, "FileIoWrite" },
  { 0x0445, "FileIoSetInfo" },
  { 0x0446, "FileIoDelete" },
  { 0x0447, "FileIoRename" },
  { 0x0448, "FileIoDirEnum" },
  { 0x0449, "FileIoFlush" },
  { 0x044A, "FileIoQueryInfo" },
  { 0x044B, "FileIoFSCTL" },
  { 0x044C, "FileIoOpEnd" },
  { 0x044D, "FileIoDirNotify" },
  { GB_ETL_THREAD_START, "T-Start" },
  { GB_ETL_THREAD_END, "T-End" },
  { GB_ETL_THREAD_DC_START, "T-DCStart" },
  { GB_ETL_THREAD_DC_END, "T-DCEnd" },
  { GB_ETL_CONTEXT_SWITCH, "CSwitch" },
  { 0x0532, "ReadyThread" },
  { GB_ETL_THREAD_NAME, "Thread/SetName" },
  { 0x060A, "TcpSend" },
  { 0x060B, "TcpRecv" },
  { 0x060C, "TcpConnect" },
  { 0x060D, "TcpDisconnect" },
  { 0x060E, "TcpRetransmit" },
  { 0x060F, "TcpAccept" },
  { 0x0610, "TcpReconnect" },
  { 0x0611, "TcpConnectFail" },
  { 0x0612, "TcpCopyTcp" },
  { 0x0613, "TcpCopyArp" },
  { 0x0614, "TcpAckFull" },
  { 0x0615, "TcpAckPart" },
  { 0x0616, "TcpAckDup" },
  { 0x080A, "UdpSend" },
  { 0x080B, "UdpRecv" },
  { 0x090A, "RegCreateKey" },
  { 0x090B, "RegOpenKey" },
  { 0x090C, "RegDeleteKey" },
  { 0x090D, "RegQueryKey" },
  { 0x090E, "RegSetValue" },
  { 0x090F, "RegDeleteValue" },
  { 0x0910, "RegQueryValue" },
  { 0x0911, "RegEnumerateKey" },
  { 0x0912, "RegEnumerateValueKey" },
  { 0x0913, "RegQueryMultipleValue" },
  { 0x0914, "RegSetInformation" },
  { 0x0915, "RegFlush" },
  { 0x0916, "RegKcbCreate" },
  { 0x0917, "RegKcbDelete" },
  { 0x091A, "RegVirtualize" },
  { 0x091B, "RegCloseKey" },
  { GB_ETL_POOL_ALLOC, "PoolAlloc" },
  { GB_ETL_POOL_SESSION_ALLOC, "PoolAllocSession" },
  { GB_ETL_POOL_FREE, "PoolFree" },
  { GB_ETL_POOL_SESSION_FREE, "PoolFreeSession" },
  { GB_ETL_SAMPLE, "SampledProfile" },
  { 0x0F33, "SysCallEnter" },
  { 0x0F34, "SysCallExit" },
  { 0x0F43, "Interrupt" },
  { 0x0F44, "DPC" },
  { 0x0F45, "DPCTmr" },
  { 0x0F47, "SampledProfileNmi" },
  { 0x0F48, "ProfileFreq-SetInterval" },
  { 0x0F49, "ProfileFreq-DCStart" },
  { 0x0F4A, "ProfileFreq-DCEnd" },
  { GB_ETL_HEAP_CREATE, "HeapCreate" },
  { GB_ETL_HEAP_ALLOC, "HeapAlloc" },
  { GB_ETL_HEAP_REALLOC, "HeapRealloc" },
  { GB_ETL_HEAP_DESTROY, "HeapDestroy" },
  { GB_ETL_HEAP_FREE, "HeapFree" },
  { 0x1025, "HeapExtend" },
  { 0x1026, "HeapSnapshot" },
  { 0x102A, "HeapContract" },
  { 0x102B, "HeapLock" },
  { 0x102C, "HeapUnlock" },
  { GB_ETL_IMAGE_UNLOAD, "I-End" },
  { GB_ETL_IMAGE_DC_START, "I-DCStart" },
  { GB_ETL_IMAGE_DC_END, "I-DCEnd" },
  { GB_ETL_IMAGE_LOAD, "I-Start" },
  { 0x1421, "Image/KernelBase" },
  { 0x1422, "Image/HypercallPage" },
  { GB_ETL_PIX_ALLOC, "PixAlloc" },
  { GB_ETL_PIX_FREE, "PixFree" },
  { GB_ETL_SYSTEM_MEMORY, "KernelMemory/MemInfo" },
  { GB_ETL_PROCESS_MEMORY, "KernelMemory/MemInfoWS" },
  { GB_ETL_CONTIGUOUS_ALLOC, "KernelMemory/ContAllocation" },
  { GB_ETL_CONTIGUOUS_FREE, "KernelMemory/ContFree" },
};

static const char *const group_names[] = {
  [0x00] = "Header", [0x01] = "DiskIo",   [0x02] = "Memory", [0x03] = "Process",  [0x04] = "FileIo",
  [0x05] = "Thread", [0x06] = "TcpIp",    [0x08] = "UdpIp",  [0x09] = "Registry", [0x0B] = "Config",
  [0x0E] = "Pool",   [0x0F] = "PerfInfo", [0x10] = "Heap",   [0x14] = "Image",
};

static const char *const fault_types[] = { "Transition", "DemandZero", "CopyOnWrite",
                                           "GuardPage",  "HardFault",  "AccessViolation" };

typedef struct
{
  guint64 variant;
  guint32 hook;
  guint32 traits;
} Entry;

typedef struct
{
  guint8 guid[GB_ETL_GUID_SIZE];
  guint32 number;
} Provider;

struct GbEtlTraits
{
  GbWriter *writer;
  GArray *entries;
  GbIntern *entry_index;
  GArray *providers;
  GbIntern *provider_index;
  guint32 names[GB_ETL_N_HOOKS];
  Entry recent[N_RECENT];
};

GbEtlTraits *
gb_etl_traits_new (GbWriter *writer)
{
  GbEtlTraits *self = g_new0 (GbEtlTraits, 1);

  self->writer = writer;
  self->entries = gb_array_new_numbered (sizeof (Entry));
  self->entry_index = gb_intern_new (self->entries, offsetof (Entry, traits));
  self->providers = gb_array_new_numbered (sizeof (Provider));
  self->provider_index = gb_intern_new (self->providers, sizeof (Provider));
  return self;
}

void
gb_etl_traits_free (GbEtlTraits *self)
{
  gb_intern_free (self->entry_index);
  gb_intern_free (self->provider_index);
  g_array_unref (self->entries);
  g_array_unref (self->providers);
  g_free (self);
}

guint32
gb_etl_traits_number_provider (GbEtlTraits *self, const GbEtlRecord *record)
{
  Provider provider;

  memcpy (provider.guid, gb_etl_record_get_provider (record, &provider.number), GB_ETL_GUID_SIZE);
  return self->providers->len < PROVIDER_LIMIT ? gb_intern_add (self->provider_index, &provider)
                                               : gb_intern_find (self->provider_index, &provider);
}

static char *
dup_event_name (GbEtlHook hook)
{
  guint group = hook >> 8, opcode = hook & 0xFF;

  if (hook >= GB_ETL_FAULT_FIRST && hook <= GB_ETL_FAULT_LAST)
    return g_strdup ("PageFault");
  /* IPv6 has opcodes of its own, and the names of IPv4. */
  if ((group == 0x06 || group == 0x08) && opcode >= 0x1A && opcode <= 0x26)
    hook -= 0x10;
  for (gsize i = 0; i < G_N_ELEMENTS (event_names); i++)
    if (event_names[i].hook == hook)
      return g_strdup (event_names[i].name);
  if (group < G_N_ELEMENTS (group_names) && group_names[group] != NULL)
    return g_strdup_printf ("%s/%u", group_names[group], opcode);
  return g_strdup_printf ("Group0x%02X/%u", group, opcode);
}

static GbTraits
describe_provider (GbEtlTraits *self, GbEtlHook hook, guint32 number)
{
  const Provider *provider = &g_array_index (self->providers, Provider, number);
  g_autofree char *guid = number ? gb_etl_format_guid (provider->guid, TRUE) : g_strdup ("Other");
  g_autofree char *name =
      g_strconcat (hook == GB_ETL_CLASSIC ? "Classic/" : "Provider/", guid, NULL);
  g_autofree char *detail = number ? g_strdup_printf ("%u", provider->number) : NULL;

  return (GbTraits){ .event = gb_writer_string (self->writer, name),
                     .detail = gb_writer_string (self->writer, detail) };
}

/* The last character's top bit only marks a protected tag. */
static guint32
name_pool_tag (GbWriter *writer, guint32 tag)
{
  char text[5] = { 0 };

  tag &= 0x7FFFFFFF;
  for (guint i = 0; tag != 0; i++, tag >>= 8)
    text[i] = g_ascii_isprint (tag & 0xFF) ? (char) tag : '.';
  return gb_writer_string (writer, text);
}

static GbTraits
describe (GbEtlTraits *self, GbEtlHook hook, guint64 variant)
{
  GbTraits traits = { 0 };

  if (gb_etl_hook_is_foreign (hook))
    return describe_provider (self, hook, variant);
  if (self->names[hook] == 0)
    {
      g_autofree char *name = dup_event_name (hook);

      self->names[hook] = gb_writer_string (self->writer, name);
    }
  traits.event = self->names[hook];

  if (hook >= GB_ETL_HEAP_CREATE && hook <= GB_ETL_HEAP_FREE)
    traits.heap = variant;
  else if (hook >= GB_ETL_FAULT_FIRST && hook <= GB_ETL_FAULT_LAST)
    traits.detail = gb_writer_string (self->writer, fault_types[hook - GB_ETL_FAULT_FIRST]);
  else if (hook >= GB_ETL_POOL_ALLOC && hook <= GB_ETL_POOL_SESSION_FREE)
    {
      traits.tag = name_pool_tag (self->writer, variant);
      traits.paged =
          gb_writer_string (self->writer, variant & GB_ETL_POOL_PAGED ? "Paged" : "NonPaged");
    }
  else if (hook == GB_ETL_PIX_ALLOC || hook == GB_ETL_PIX_FREE)
    traits.allocator = variant;
  else if (hook == GB_ETL_HARD_FAULT || (hook >= GB_ETL_MAP_FILE && hook <= GB_ETL_MAP_FILE_DC_END)
           || (hook >= GB_ETL_IMAGE_UNLOAD && hook <= GB_ETL_IMAGE_LOAD))
    traits.path = variant;
  else
    traits.flags = variant;
  return traits;
}

guint32
gb_etl_traits_get (GbEtlTraits *self, GbEtlHook hook, guint64 variant)
{
  Entry *recent = &self->recent[(hook + (guint32) variant) % N_RECENT], *entry;
  guint32 at;

  if (G_LIKELY (recent->traits != 0 && recent->hook == hook && recent->variant == variant))
    return recent->traits;
  at = gb_intern_add (self->entry_index, &(Entry){ variant, hook });
  entry = &g_array_index (self->entries, Entry, at);
  if (entry->traits == 0)
    {
      GbTraits traits = describe (self, hook, variant);

      entry->traits = gb_writer_traits (self->writer, &traits);
    }
  *recent = *entry;
  return entry->traits;
}
