#ifndef RING_H
#define RING_H

#ifdef __cplusplus
extern "C" {
#endif

// Passes a value round the ranks. The result depends on every earlier call.
unsigned long ring_pass(unsigned long value);

#ifdef __cplusplus
}
#endif

#endif
