// Connects the device layer with the library for the program's kind of device, if it links one.
#ifndef RESIL_ENTRY_DEVICES_H
#define RESIL_ENTRY_DEVICES_H

// Comes before the modules are classed.
void devices_connect(void);

#endif
