// Which ranks share a node. Nodes are numbered in the order of their lowest ranks.
#ifndef RESIL_JOB_NODES_H
#define RESIL_JOB_NODES_H

#include <stdbool.h>

struct nodes {
    int count;
    int own;
    int local_rank;
    int local_count;
    int *of_rank;
};

extern struct nodes nodes;

// All ranks take part. Returns false if a process has died.
bool nodes_survey(void);

#endif
