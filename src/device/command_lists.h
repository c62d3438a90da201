/* Lists of commands, kept as a thread submits them and issued again later. A list shares in owning every
 * buffer that it uses. */
#ifndef KILN_DEVICE_COMMAND_LISTS_H
#define KILN_DEVICE_COMMAND_LISTS_H

#include "device/commands.h"

typedef struct command_list command_list;

/* The one that this thread is adding to, or NULL. Set it aside for work that is not to be kept. */
extern _Thread_local command_list *open_command_list;

kiln_status new_command_list(device *owner, command_list **made);
void free_command_list(command_list *list);

/* A buffer that was allocated while the list was open is a temporary, and its `tenant` is whoever has it
 * still. Each must be moved to other memory before the list is issued. */
void set_buffer_tenant(buffer *temporary, void *tenant);
bool has_tenant(const buffer *asked);
kiln_status evict_tenants(command_list *from, kiln_status (*evict)(void *tenant));
/* Drops the commands that change nothing but temporaries, and makes graphs of the rest where it can. */
kiln_status finish_command_list(command_list *list);

bool list_has_effects(const command_list *list);
/* Ask this before another list is finished. */
bool list_writes(const command_list *list, const buffer *asked);
kiln_status replay_command_list(command_list *list);

/* ---- For the device layer ---- */

kiln_status add_command(command_list *list, stream *on, const command *added);
void retract_command(command_list *list);
/* Temporaries that the list has done with are used again within it, and by nothing else. */
kiln_status allocate_temporary(command_list *list, stream *on, size_t bytes, buffer **allocated);
void return_temporary(command_list *list, buffer *unneeded);

#endif
