// Looks into the program's device code for variables that libomptarget's table lacks.
#ifndef RESIL_OFFLOAD_IMAGES_H
#define RESIL_OFFLOAD_IMAGES_H

#include "offload/real.h"

// `descriptor` is what __tgt_register_lib gets.
void images_examine(const void *descriptor);
void images_audit(struct problem *problem);

#endif
