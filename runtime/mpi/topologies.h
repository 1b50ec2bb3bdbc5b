// Cartesian and graph topologies. Questions are answered from a description in the saved heap, so
// that a replay needs no real communicator. Ranks keep their order.
#ifndef RESIL_MPI_TOPOLOGIES_H
#define RESIL_MPI_TOPOLOGIES_H

#include "mpi/comms.h"

// Describes a new communicator's topology, through the set-up log. Returns null if it has none.
struct topology *topology_describe(const char *call, MPI_Comm real);

size_t topology_size(const struct topology *topology);

// Null for null.
struct topology *topology_copy(const struct topology *topology);

// Makes a real communicator with that topology over `plain`. Returns MPI's error.
int topology_realize(const struct topology *topology, MPI_Comm plain, MPI_Comm *made);

// How many blocks a neighbourhood collective receives and sends on this rank.
int topology_sources(const struct comm *comm);
int topology_destinations(const struct comm *comm);

#endif
