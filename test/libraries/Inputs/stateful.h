#pragma once

enum { STATEFUL_WAYS = 12 };

extern long stateful_exported;

long stateful_next(int way);
// Calls the last function that it was given.
long stateful_call_back(long (*function)(void));
