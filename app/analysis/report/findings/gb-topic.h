/* gb-topic.h: what the findings of a report are about. */
#pragma once

/* The most important first. */
typedef enum
{
  GB_TOPIC_PROBLEMS, /* mistakes of the program, and what the trace misses */
  GB_TOPIC_CHANGE,   /* against the baseline */
  GB_TOPIC_PEAK,
  GB_TOPIC_LOST, /* and what is merely never freed, and who holds that */
  GB_TOPIC_GROWTH,
  GB_TOPIC_CHURN,
  GB_TOPIC_RESIDENT,
  GB_N_TOPICS
} GbTopic;
