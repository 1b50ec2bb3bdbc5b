// The subcommands of `resil`. Each gets the words after its name and returns an exit status.
#ifndef RESIL_COMMANDS_COMMANDS_H
#define RESIL_COMMANDS_COMMANDS_H

int command_run(char **arguments);
int command_stage(char **arguments);
int command_explain(char **arguments);
int command_suggest(char **arguments);
int command_verify(char **arguments);
int command_inspect(char **arguments);
int command_report(char **arguments);
int command_doctor(char **arguments);
int command_instrument(char **arguments);
int command_compile(char **arguments);
int command_status(char **arguments);
int command_checkpoint(char **arguments);
int command_evacuate(char **arguments);
int command_add_spares(char **arguments);

#endif
