// The subcommands of `resil`. Each gets the words after its name and returns an exit status.
#ifndef RESIL_CLI_COMMANDS_H
#define RESIL_CLI_COMMANDS_H

int command_run(char **arguments);
int command_instrument(char **arguments);
int command_compile(char **arguments);
int command_sentinel(char **arguments);

#endif
